# Binaries, archives and checksums. scripts/release runs this before the tag
# exists, because the tagged commit has to contain the checksums.
version: 2
project_name: gpu-rerun

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - main: ./cmd/gpu-rerun
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -gcflags=all=-dwarf=false]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"

checksum:
  name_template: checksums.txt
