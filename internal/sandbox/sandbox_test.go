package sandbox

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

var testEvaluator = Register("test", func(input []byte) ([]byte, error) {
	verb, argument, _ := strings.Cut(string(input), " ")
	number, _ := strconv.Atoi(argument)
	switch verb {
	case "environment":
		return []byte(os.Getenv("SANDBOX_TEST") + os.Getenv("PATH")), nil
	case "fail":
		return nil, errors.New(argument)
	case "panic":
		panic(argument)
	case "spin":
		for {
			runtime.Gosched()
		}
	case "sleep":
		time.Sleep(time.Duration(number) * time.Millisecond)
	case "hold":
		var held [][]byte
		for range number {
			held = append(held, bytes.Repeat([]byte{1}, 1<<20))
		}
		time.Sleep(10 * checkInterval)
		runtime.KeepAlive(held)
	case "churn":
		for range number {
			input = bytes.Repeat([]byte{1}, 1<<20)
		}
	case "print":
		return make([]byte, number), nil
	case "die":
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		time.Sleep(time.Hour)
	}
	return input, nil
})

func limit(t *testing.T, change func(*Limits)) {
	limits := DefaultLimits()
	change(&limits)
	SetLimits(limits)
	t.Cleanup(func() { SetLimits(DefaultLimits()) })
}

func run(t *testing.T, input string) (string, error) {
	output, err := testEvaluator.Run(t.Context(), []byte(input))
	return string(output), err
}

func failure(t *testing.T, input string) error {
	_, err := run(t, input)
	return err
}

func TestBytesPassUnchanged(t *testing.T) {
	for _, input := range []string{"", "a\r\n\x00\xff", strings.Repeat("large", 1<<18)} {
		NewWithT(t).Expect(run(t, input)).To(Equal(input))
	}
}

func TestTheEnvironmentIsEmpty(t *testing.T) {
	t.Setenv("SANDBOX_TEST", "secret")
	NewWithT(t).Expect(run(t, "environment")).To(BeEmpty())
}

func TestAProgramsFailureIsItsOwn(t *testing.T) {
	g := NewWithT(t)
	g.Expect(failure(t, "fail line 3")).To(MatchError("line 3"))
	g.Expect(failure(t, "panic secret")).To(MatchError("the evaluator crashed on this program (string)"))
}

func TestOnlyProcessorTimeCounts(t *testing.T) {
	g := NewWithT(t)
	limit(t, func(l *Limits) { l.Time = 300 * time.Millisecond })
	g.Expect(failure(t, "spin")).To(And(MatchError(ErrTime), MatchError(HaveSuffix("limit of 300ms"))))
	g.Expect(failure(t, "sleep 400")).To(Succeed())
}

func TestOnlyMemoryThatIsHeldCounts(t *testing.T) {
	g := NewWithT(t)
	limit(t, func(l *Limits) { l.Memory = 64 << 20 })
	g.Expect(failure(t, "hold 200")).To(And(MatchError(ErrMemory), MatchError(HaveSuffix("limit of 64 MiB"))))
	g.Expect(failure(t, "hold 36")).To(Succeed(), "more than one child's share")
	g.Expect(failure(t, "churn 200")).To(Succeed())
}

func TestOutputIsLimited(t *testing.T) {
	g := NewWithT(t)
	limit(t, func(l *Limits) { l.Output = 1000 })
	g.Expect(run(t, "print 1000")).To(HaveLen(1000))
	g.Expect(failure(t, "print 1001")).To(MatchError(ErrOutput))
}

func TestAKilledChildIsNotTheProgramsFault(t *testing.T) {
	NewWithT(t).Expect(failure(t, "die")).To(MatchError(ErrInterrupted))
}

func TestChildrenWaitForASlotAndEndWithTheirContext(t *testing.T) {
	g := NewWithT(t)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	for range MaxChildren {
		go func() {
			_, err := testEvaluator.Run(ctx, []byte("sleep 3600000"))
			ended <- err
		}()
	}
	g.Eventually(func() error {
		brief, stop := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer stop()
		_, err := testEvaluator.Run(brief, nil)
		return err
	}, time.Minute).Should(MatchError(context.DeadlineExceeded))

	cancel()
	for range MaxChildren {
		g.Expect(<-ended).To(And(MatchError(ErrInterrupted), MatchError(context.Canceled)))
	}
	g.Expect(run(t, "free")).To(Equal("free"))
}

// The system closes a dead parent's end of the pipe, as this test does.
func TestAChildEndsWithItsParent(t *testing.T) {
	g, input := NewWithT(t), "sleep 3600000"
	var stdin bytes.Buffer
	g.Expect(binary.Write(&stdin, binary.BigEndian, header{DefaultLimits(), int64(len(input))})).To(Succeed())
	stdin.WriteString(input)
	child := exec.CommandContext(t.Context(), os.Args[0], childArgument, "test")
	child.Stdin = &stdin
	g.Expect(child.Run()).NotTo(Succeed())
	g.Expect(child.ProcessState.ExitCode()).To(Equal(exitNoParent))
}
