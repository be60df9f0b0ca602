package child

import "syscall"

// endWithUs keeps the command from going on without its turn if this program is killed.
func endWithUs(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }
