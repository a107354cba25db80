package manifests

import (
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// Users have these codes in their pipelines and annotations, so a change may only add some.
var releasedCodes = map[string]string{
	"Errors": `build-failed invalid-syntax invalid-manifest invalid-spec invalid-content duplicate-manifest duplicate-uid
		ambiguous-reference missing-key folder-cycle too-large download-failed`,
	"Errors that can be ignored": `missing-source missing-resource claim-not-renamed`,
	"Warnings": `repeated-panel-id undefined-variable undefined-input unknown-datasource invalid-refresh likely-duplicate-uid
		missing-secret no-grafana no-policy unknown-type set-warning left-out not-built kustomize-warning repeated-key end-marker
		client-side-size client-side-null flux-substitution deletion-order invalid-ignore`,
}

func TestCodesNeverChangeAndAreAllDocumented(t *testing.T) {
	g, declared := NewWithT(t), map[string][]string{}
	for _, info := range Codes {
		heading := "Errors"
		if info.Severity == Warning {
			heading = "Warnings"
			g.Expect(info.CanBeIgnored).To(BeTrue(), "%s", info.Code)
		} else if info.CanBeIgnored {
			heading = "Errors that can be ignored"
		}
		declared[heading] = append(declared[heading], string(info.Code))
	}

	page, err := os.ReadFile("../../../docs/lint.md")
	g.Expect(err).NotTo(HaveOccurred())
	for heading, codes := range releasedCodes {
		g.Expect(declared[heading]).To(Equal(strings.Fields(codes)), heading)

		_, section, _ := strings.Cut(strings.ReplaceAll(string(page), "\r", ""), "\n### "+heading+"\n")
		section, _, _ = strings.Cut(section, "\n#")
		var documented []string
		for _, row := range regexp.MustCompile("(?m)^\\| `(.*?)` \\| \\S").FindAllStringSubmatch(section, -1) {
			documented = append(documented, row[1])
		}
		g.Expect(documented).To(Equal(declared[heading]), heading)
	}
}
