// Command gpu-rerun tells a CI job that was starved of GPUs from one that really failed, and reruns the first kind.
package main

import (
	"os"

	"github.com/gpurerun/gpu-rerun/internal/cli"
)

// version is set by the release build.
var version string

func main() { os.Exit(cli.Main(version)) }
