package harness

import (
	"fmt"
	"hash/crc32"

	"github.com/onsi/ginkgo/v2"

	"hashboard.dev/hashboard/test/standin"
)

// Matrix labels the specs that `make test` leaves out and `make test-all` runs.
var Matrix = ginkgo.Label("matrix")

// ItOnEveryProfile declares one spec for each profile of the stand-in, for behaviour that depends on Grafana's version.
func ItOnEveryProfile(text string, body func(grafana standin.Options)) {
	ginkgo.GinkgoHelper()
	for _, profile := range standin.Profiles {
		itOn(profile, text, nil, body)
	}
}

// ItOnOneProfile declares the same specs, of which `make test` runs one. A hash of the text chooses
// the profile, so that the specs spread over the profiles and adding a spec moves no other.
func ItOnOneProfile(text string, body func(grafana standin.Options)) {
	ginkgo.GinkgoHelper()
	chosen := int(crc32.ChecksumIEEE([]byte(text)) % uint32(len(standin.Profiles)))
	for i, profile := range standin.Profiles {
		labels := Matrix
		if i == chosen {
			labels = nil
		}
		itOn(profile, text, labels, body)
	}
}

// ItOnOldestAndNewestProfile declares the same specs, of which `make test` runs the first and the last.
func ItOnOldestAndNewestProfile(text string, body func(grafana standin.Options)) {
	ginkgo.GinkgoHelper()
	for i, profile := range standin.Profiles {
		labels := Matrix
		if i == 0 || i == len(standin.Profiles)-1 {
			labels = nil
		}
		itOn(profile, text, labels, body)
	}
}

func itOn(profile standin.Profile, text string, labels ginkgo.Labels, body func(standin.Options)) {
	ginkgo.GinkgoHelper()
	ginkgo.It(fmt.Sprintf("%s (Grafana %s)", text, profile), labels, func() { body(standin.Options{Profile: profile}) })
}
