package simulation

import (
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"

	"hashboard.dev/hashboard/test/harness"
)

const alertingStepsPerSeed = 60

// alertingSeeds give each profile a run with a wait for successors and one without. `make test` runs the first.
var alertingSeeds = []int{1, 0, 2, 3, 4, 5}

var _ = Describe("Grafana's alerting equals what is declared after random changes, faults and restarts", Label("alerting"), func() {
	isQuick := os.Getenv("HASHBOARD_SEEDS")+os.Getenv("HASHBOARD_SOAK_STEPS") == ""
	for i, seed := range harness.Seeds(alertingSeeds, int(GinkgoRandomSeed()%100_000)*10_000, alertingStepsPerSeed) {
		It(fmt.Sprintf("with seed %d", seed), harness.MatrixUnless(i == 0 || !isQuick), func() { newAlertingRun(seed).play(alertingStepsPerSeed) })
	}
})
