package simulation

import (
	"fmt"
	"os"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/harness"
)

const stepsPerSeed = 75

// quickSeeds give each profile a run with a wait for successors and one without.
// The last one restores a last good version while its successor waits for a library panel.
var quickSeeds = []int{0, 1, 2, 3, 4, 5, 6, 7, 617747201}

// matrixSeeds are left to `make test-all`. The other quick seeds still cover the oldest and the newest profile, and both waits.
var matrixSeeds = []int{1, 2, 3, 4, 5, 6}

func TestSimulation(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Simulation")
}

var _ = harness.SetUp(harness.Suite{})

var _ = Describe("Grafana equals what is declared after random changes, faults and restarts", func() {
	// Ginkgo's seed is new for every run, and the same in all of its processes.
	for _, seed := range harness.Seeds(quickSeeds, int(GinkgoRandomSeed()%100_000)*10_000, stepsPerSeed) {
		var labels Labels
		if slices.Contains(matrixSeeds, seed) && os.Getenv("HASHBOARD_SEEDS") == "" {
			labels = harness.Matrix
		}
		It(fmt.Sprintf("with seed %d", seed), labels, func() { newRun(seed).play(stepsPerSeed) })
	}
})
