package accidents

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"hashboard.dev/hashboard/test/cluster"
	"hashboard.dev/hashboard/test/harness"
)

const (
	// Seeds 0 to 4 are group 0, and so on. A group's seeds run at once, and between them play every round.
	seedsPerGroup    = 5
	soakStepsPerSeed = 700
)

var quickSeeds = []int{0, 1, 2, 3, 4}

func TestMain(m *testing.M) { harness.Main(m, cluster.Options{ControllerManager: true}) }

func TestAccidents(t *testing.T) {
	for seeds := range slices.Chunk(harness.Seeds(t, quickSeeds, rand.N(100_000_000)*seedsPerGroup, soakStepsPerSeed), seedsPerGroup) {
		u, err := newUninstall(t.Context(), seeds[0]/seedsPerGroup, len(seeds))
		if err != nil {
			t.Fatal(err)
		}
		var running sync.WaitGroup
		for _, seed := range seeds {
			running.Go(func() {
				defer u.barrier.leave()
				t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) { newRun(t, seed).play(u) })
			})
		}
		running.Wait()
		// A group that fails may leave the CRDs deleted.
		if err := u.reinstall(); err != nil {
			t.Fatal(err)
		}
	}
}
