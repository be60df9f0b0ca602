<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">
<!-- Constructed: a busy card, one split by MIG, one with unified memory, and one that has failed. -->
<nvidia_smi_log>
  <gpu id="00000000:07:00.0">
    <product_name>NVIDIA L40S</product_name>
    <uuid>GPU-aaaa1111</uuid>
    <gpu_reset_status><reset_required>Requested functionality has been deprecated</reset_required></gpu_reset_status>
    <gpu_recovery_action>None</gpu_recovery_action>
    <fb_memory_usage><total>46068 MiB</total><reserved>600 MiB</reserved><used>40000 MiB</used><free>5467 MiB</free></fb_memory_usage>
    <bar1_memory_usage><total>65536 MiB</total><used>3 MiB</used><free>65533 MiB</free></bar1_memory_usage>
    <processes>
      <process_info><pid>11</pid><type>C</type><process_name>/usr/bin/python3 serve.py --key hunter2</process_name></process_info>
      <process_info><pid>12</pid><type>C</type><process_name>python3</process_name></process_info>
    </processes>
  </gpu>
  <gpu id="00000000:0B:00.0">
    <product_name>NVIDIA H100</product_name>
    <uuid>GPU-bbbb2222</uuid>
    <mig_mode><current_mig>Enabled</current_mig></mig_mode>
    <mig_devices>
      <mig_device>
        <index>0</index><gpu_instance_id>1</gpu_instance_id><compute_instance_id>0</compute_instance_id>
        <fb_memory_usage><total>40192 MiB</total><reserved>0 MiB</reserved><used>40 MiB</used><free>40152 MiB</free></fb_memory_usage>
      </mig_device>
      <mig_device>
        <index>1</index><gpu_instance_id>1</gpu_instance_id><compute_instance_id>1</compute_instance_id>
        <fb_memory_usage><total>40192 MiB</total><reserved>0 MiB</reserved><used>40 MiB</used><free>40152 MiB</free></fb_memory_usage>
      </mig_device>
    </mig_devices>
    <fb_memory_usage><total>Insufficient Permissions</total><used>Insufficient Permissions</used><free>Insufficient Permissions</free></fb_memory_usage>
    <processes></processes>
  </gpu>
  <gpu id="0000000F:01:00.0">
    <product_name>NVIDIA GB10</product_name>
    <uuid>GPU-cccc3333</uuid>
    <mig_devices>None</mig_devices>
    <fb_memory_usage><total>[N/A]</total><used>N/A</used><free>N/A</free></fb_memory_usage>
    <processes>N/A</processes>
  </gpu>
  <gpu id="00000000:48:00.0">
    <product_name>NVIDIA L40S</product_name>
    <uuid>GPU-dddd4444</uuid>
    <gpu_recovery_action>Reset</gpu_recovery_action>
    <fb_memory_usage><total>46068 MiB</total><used>9000 MiB</used><free>37068 MiB</free></fb_memory_usage>
    <processes></processes>
  </gpu>
</nvidia_smi_log>
