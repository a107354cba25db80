package simulation

import (
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"

	"hashboard.dev/hashboard/test/harness"
)

const provisioningStepsPerSeed = 40

// provisioningSeeds give each way of writing rules a run. They are left to `make test-all`.
var provisioningSeeds = []int{0, 1, 2}

var _ = Describe("Grafana equals what provisioning files declare after random changes, mistakes and restarts", Label("provisioning"), func() {
	isChosen := os.Getenv("HASHBOARD_SEEDS")+os.Getenv("HASHBOARD_SOAK_STEPS") != ""
	for _, seed := range harness.Seeds(provisioningSeeds, int(GinkgoRandomSeed()%100_000)*10_000, provisioningStepsPerSeed) {
		It(fmt.Sprintf("with seed %d", seed), harness.MatrixUnless(isChosen), func() { newProvisioningRun(seed).play(provisioningStepsPerSeed) })
	}
})
