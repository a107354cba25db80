package harness

import (
	"os"
	"strconv"
	"strings"

	"github.com/onsi/ginkgo/v2"
)

// Seeds returns the seeds that a simulation runs: those in HASHBOARD_SEEDS, or enough of them
// from firstFresh upwards for HASHBOARD_SOAK_STEPS, or else the quick ones.
func Seeds(quick []int, firstFresh, stepsPerSeed int) (seeds []int) {
	number := func(text string) int {
		n, err := strconv.Atoi(text)
		if err != nil || n < 0 {
			ginkgo.Fail(strconv.Quote(text) + " is not a whole number")
		}
		return n
	}
	switch listed, soak := os.Getenv("HASHBOARD_SEEDS"), os.Getenv("HASHBOARD_SOAK_STEPS"); {
	case listed != "":
		for text := range strings.SplitSeq(listed, ",") {
			seeds = append(seeds, number(text))
		}
	case soak != "":
		for len(seeds)*stepsPerSeed < number(soak) {
			seeds = append(seeds, firstFresh+len(seeds))
		}
	default:
		return quick
	}
	return seeds
}
