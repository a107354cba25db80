package harness

import (
	"fmt"
	"hash/crc32"

	"github.com/onsi/ginkgo/v2"

	"hashboard.dev/hashboard/test/standin"
)

// Matrix labels the specs that `make test` leaves out and `make test-all` runs.
var Matrix = ginkgo.Label("matrix")

// MatrixUnless returns no label for the repeat of a spec that `make test` runs, and Matrix for the others.
func MatrixUnless(alwaysRuns bool) ginkgo.Labels {
	if alwaysRuns {
		return nil
	}
	return Matrix
}

// Chosen says which of a spec's repeats `make test` runs. It goes by a hash of the spec's
// text, so that the specs spread over the choices and adding a spec moves no other.
func Chosen(text string, repeats int) int {
	return int(crc32.ChecksumIEEE([]byte(text))) % repeats
}

// ItOnEveryProfile declares one spec for each profile of the stand-in, for behaviour that depends on Grafana's version.
func ItOnEveryProfile(text string, body func(grafana standin.Options)) {
	ginkgo.GinkgoHelper()
	for _, profile := range standin.Profiles {
		itOn(profile, text, nil, body)
	}
}

// ItOnOneProfile declares the same specs, of which `make test` runs one.
func ItOnOneProfile(text string, body func(grafana standin.Options)) {
	ginkgo.GinkgoHelper()
	for i, profile := range standin.Profiles {
		itOn(profile, text, MatrixUnless(i == Chosen(text, len(standin.Profiles))), body)
	}
}

// ItOnOldestAndNewestProfile declares the same specs, of which `make test` runs the first and the last.
func ItOnOldestAndNewestProfile(text string, body func(grafana standin.Options)) {
	ginkgo.GinkgoHelper()
	for i, profile := range standin.Profiles {
		itOn(profile, text, MatrixUnless(i == 0 || i == len(standin.Profiles)-1), body)
	}
}

func itOn(profile standin.Profile, text string, labels ginkgo.Labels, body func(standin.Options)) {
	ginkgo.GinkgoHelper()
	ginkgo.It(fmt.Sprintf("%s (Grafana %s)", text, profile), labels, func() { body(standin.Options{Profile: profile}) })
}
