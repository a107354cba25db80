package sandbox

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"time"
)

// executable names the running binary even after its file has been replaced or deleted.
func executable() (string, error) { return "/proc/self/exe", nil }

// volunteerForOOMKiller has the kernel choose this process before its parent if memory runs out. Not every container allows that.
func volunteerForOOMKiller() { _ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) }

// watchFromOutside kills a child that passes its memory limit. The child can't check on itself while it
// copies one huge value, and that could be enough to have the whole pod killed.
func watchFromOutside(ctx context.Context, pid int, limit int64, kill context.CancelCauseFunc) {
	if hasRaceDetector() {
		return // its shadow memory is several times what the program uses
	}
	for ticks := time.Tick(checkInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if privateMemory(pid) > limit {
				kill(ErrMemory)
			}
		}
	}
}

// privateMemory is a process's resident memory without the pages of the binary, which it shares. It is 0 for one that has ended.
func privateMemory(pid int) int64 {
	var size, resident, shared int64
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(text), &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}

func hasRaceDetector() bool {
	build, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
