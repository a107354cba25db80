package accidents

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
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
	for seeds := range slices.Chunk(chooseSeeds(t), seedsPerGroup) {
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

func chooseSeeds(t *testing.T) (seeds []int) {
	number := func(text string) int {
		n, err := strconv.Atoi(text)
		if err != nil || n < 0 {
			t.Fatalf("%q is not a whole number", text)
		}
		return n
	}
	switch listed, soak := os.Getenv("HASHBOARD_SEEDS"), os.Getenv("HASHBOARD_SOAK_STEPS"); {
	case listed != "":
		for text := range strings.SplitSeq(listed, ",") {
			seeds = append(seeds, number(text))
		}
	case soak != "":
		for first := rand.N(100_000_000) * seedsPerGroup; len(seeds)*soakStepsPerSeed < number(soak); {
			seeds = append(seeds, first+len(seeds))
		}
	default:
		return quickSeeds
	}
	return seeds
}
