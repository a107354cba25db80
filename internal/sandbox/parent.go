package sandbox

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"time"
)

// patience is how many times its processor time a child may take by the clock.
const patience = 30

var errStarved = errors.New("the machine is too busy")

// outOfMemory matches what Go's runtime prints when it can't go on for lack of memory.
var outOfMemory = regexp.MustCompile(`fatal error: .*(out of memory|cannot allocate memory|stack overflow)`)

func interrupted(cause error) error { return fmt.Errorf("%w: %w", ErrInterrupted, cause) }

func (e Evaluator) runChild(ctx context.Context, limits Limits, input []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, max(patience*limits.Time, time.Minute), errStarved)
	defer cancel()
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)

	path, err := executable()
	if err != nil {
		return nil, interrupted(err)
	}
	var stdout, stderr bytes.Buffer
	child := exec.CommandContext(ctx, path, childArgument, e.name)
	child.Env, child.Stdout, child.Stderr = []string{}, &stdout, &stderr
	// The pipe stays open until the child has ended. The child takes its closing for the parent's death.
	stdin, err := child.StdinPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return nil, interrupted(err)
	}
	go watchFromOutside(ctx, child.Process.Pid, limits.Memory, kill)
	// A write fails only if the child has ended, and its exit code then says why.
	if binary.Write(stdin, binary.BigEndian, header{limits, int64(len(input))}) == nil {
		_, _ = stdin.Write(input)
	}
	err = child.Wait()

	switch code := child.ProcessState.ExitCode(); {
	case code == exitDone:
		return stdout.Bytes(), nil
	case code == exitFailed:
		return nil, errors.New(stdout.String())
	case code == exitTime:
		return nil, fmt.Errorf("%w of %s", ErrTime, limits.Time)
	case code == exitOutput:
		return nil, fmt.Errorf("%w of %d MiB", ErrOutput, limits.Output>>20)
	case code == exitMemory, errors.Is(context.Cause(ctx), ErrMemory), outOfMemory.Match(stderr.Bytes()):
		return nil, fmt.Errorf("%w of %d MiB", ErrMemory, limits.Memory>>20)
	case ctx.Err() != nil:
		return nil, interrupted(context.Cause(ctx))
	}
	return nil, interrupted(err)
}
