//go:build !linux

package sandbox

import (
	"context"
	"os"
)

// Only the CLI runs on these platforms. No pod's limit is at stake, so the child's own checks are enough.

func executable() (string, error) { return os.Executable() }

func volunteerForOOMKiller() {}

func watchFromOutside(context.Context, int, int64, context.CancelCauseFunc) {}
