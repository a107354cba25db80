package simulation

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"hashboard.dev/hashboard/test/cluster"
	"hashboard.dev/hashboard/test/harness"
)

const (
	stepsPerSeed = 75
	// A run mostly waits, so more of them fit than -parallel would allow.
	concurrentRuns = 12
)

// quickSeeds give each profile a run with a wait for successors and one without.
// The last one restores a last good version while its successor waits for a library panel.
var quickSeeds = []int{0, 1, 2, 3, 4, 5, 6, 7, 617747201}

func TestMain(m *testing.M) { harness.Main(m, cluster.Options{}) }

func TestSimulation(t *testing.T) {
	var steps, seeds atomic.Int64
	var running sync.WaitGroup
	slots := make(chan struct{}, concurrentRuns)
	for _, seed := range harness.Seeds(t, quickSeeds, rand.N(1_000_000_000), stepsPerSeed) {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) {
				steps.Add(int64(newRun(t, seed).play(stepsPerSeed)))
				seeds.Add(1)
			})
		})
	}
	running.Wait()
	t.Logf("%d steps passed, on %d seeds", steps.Load(), seeds.Load())
}
