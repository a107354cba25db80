package sandbox

import (
	"syscall"
	"time"
)

// processorTime is how much this process has used. The calls fail only for invalid arguments.
func processorTime() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	process, _ := syscall.GetCurrentProcess()
	_ = syscall.GetProcessTimes(process, &created, &exited, &kernel, &user)
	return duration(kernel) + duration(user)
}

// duration reads a Filetime as a length of time. Its Nanoseconds method takes it for a date.
func duration(t syscall.Filetime) time.Duration {
	return time.Duration(int64(t.HighDateTime)<<32|int64(t.LowDateTime)) * 100 * time.Nanosecond
}
