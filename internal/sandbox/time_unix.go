//go:build unix

package sandbox

import (
	"syscall"
	"time"
)

// processorTime is how much this process has used. The call fails only for invalid arguments.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
