package simulation

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"

	"hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// player is what every run embeds: an environment, a seed's dice, and a journal that is printed after a failure.
type player struct {
	*harness.Env
	seed, nextTurn int
	started        time.Time
	journal        []string

	// countsIdleTurns makes a step even of an action that finds nothing to act on.
	countsIdleTurns bool
	// explain returns what a failure should show after its problems. It may be nil.
	explain func() string
}

func newPlayer(seed int, grafana standin.Options) *player {
	p := &player{Env: harness.Prepare(grafana), seed: seed, nextTurn: 1, started: time.Now()}
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			GinkgoWriter.Printf("HASHBOARD_SEEDS=%d (Grafana %s) took these steps:\n%s\n", seed, cmp.Or(grafana.Profile, "default"), strings.Join(p.journal, "\n"))
		}
	})
	return p
}

func (p *player) nextDice() *dice {
	p.nextTurn++
	return roll(p.seed, p.nextTurn-1)
}

// takeSteps plays turns until it has taken this many steps. An action that says nothing has found nothing to act on.
// After each step it yields what is left of the turn's dice, and whether a checkpoint is due.
func (p *player) takeSteps(steps, stepsPerCheckpoint int, act func(*dice)) iter.Seq2[*dice, bool] {
	return func(yield func(*dice, bool) bool) {
		for taken := 0; taken < steps; {
			d, before := p.nextDice(), len(p.journal)
			if act(d); len(p.journal) == before && !p.countsIdleTurns {
				continue
			}
			if taken++; !yield(d, taken%stepsPerCheckpoint == 0 || taken == steps) {
				return
			}
		}
	}
}

func anyAction[Run any](r Run, from []func(Run, *dice)) func(*dice) {
	return func(d *dice) { pick(d, from)(r, d) }
}

func (p *player) say(format string, args ...any) {
	now := time.Now()
	p.journal = append(p.journal, fmt.Sprintf("%s %6.2fs  ", now.Format("15:04:05.000"), now.Sub(p.started).Seconds())+fmt.Sprintf(format, args...))
}

func (p *player) require(problems []string) {
	if len(problems) == 0 {
		return
	}
	message := fmt.Sprintf("seed %d:\n  %s", p.seed, strings.Join(problems, "\n  "))
	if p.explain != nil {
		message += "\n" + p.explain()
	}
	Fail(message, 1)
}
