package accidents

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	"hashboard.dev/hashboard/test/harness"
)

const (
	// Seeds 0 to 4 are group 0, and so on. A group's seeds run at once, and between them play every round.
	seedsPerGroup    = 5
	soakStepsPerSeed = 700
)

var quickSeeds = []int{0, 1, 2, 3, 4}

func TestAccidents(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Accidents")
}

var _ = harness.SetUp(harness.Suite{Cluster: cluster.Options{ControllerManager: true}})

// Groups run in turn, because each deletes the CRDs.
var _ = Describe("An object that is declared before an accident and after its repair keeps its id", Serial, func() {
	firstFresh := int(GinkgoRandomSeed()%100_000) * 1000 * seedsPerGroup
	for seeds := range slices.Chunk(harness.Seeds(quickSeeds, firstFresh, soakStepsPerSeed), seedsPerGroup) {
		It(fmt.Sprintf("with the seeds %v", seeds), func() {
			u, err := newUninstall(context.Background(), seeds[0]/seedsPerGroup, len(seeds))
			Expect(err).NotTo(HaveOccurred())
			var running sync.WaitGroup
			for _, seed := range seeds {
				running.Go(func() {
					defer GinkgoRecover()
					defer u.barrier.leave()
					newRun(seed).play(u)
				})
			}
			running.Wait()
			// A group that fails may leave the CRDs deleted.
			Expect(u.reinstall()).To(Succeed())
		})
	}
})
