//go:build !linux

package image

import (
	"fmt"
	"testing"
)

func TestImage(t *testing.T) {
	// Printed, because Ginkgo's runner doesn't show why a Go test skips.
	fmt.Println("Skipping the specs of the image: it runs only on Linux")
	t.SkipNow()
}
