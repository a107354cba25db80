package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/sandbox"
)

// withProgramLimits gives a command that may evaluate programs the flags for their limits.
func withProgramLimits(command *cobra.Command) *cobra.Command {
	limits, flags, run := sandbox.DefaultLimits(), command.Flags(), command.RunE
	flags.DurationVar(&limits.Time, "program-time-limit", limits.Time, "processor time that one program, such as a dashboard's Jsonnet, may take")
	mebibytes := flags.Int32("program-memory-mib", int32(limits.Memory>>20), "memory in MiB that the programs being evaluated may take together")
	command.RunE = func(command *cobra.Command, args []string) error {
		if limits.Time < time.Second || *mebibytes < 64 {
			return errors.New("--program-time-limit must be at least 1s, and --program-memory-mib at least 64")
		}
		limits.Memory = int64(*mebibytes) << 20
		sandbox.SetLimits(limits)
		return run(command, args)
	}
	return command
}
