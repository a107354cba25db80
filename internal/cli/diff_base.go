package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/preview"
)

// compareWithBase asks a Grafana too only if --url names one, so that a job's environment alone never brings credentials into play.
func compareWithBase(command *cobra.Command, input *untrustedInput, crds fs.FS, basePaths, paths []string) (none preview.Report, err error) {
	if slices.Contains(basePaths, "-") && slices.Contains(paths, "-") {
		return none, errors.New("only one of the input and --base can be standard input; write the other to a file")
	}
	head, err := input.loadHead(command, crds, paths)
	if err != nil {
		return none, err
	}
	if err := renderAll(command, head, withoutCredentials(head.Resources)); err != nil {
		return none, err
	}
	base, err := loadBase(command, input, crds, basePaths)
	if err != nil {
		return none, err
	}
	// Two wrong paths must not be reported as no change.
	if len(head.Resources)+len(base.Resources)+base.Errors == 0 && !slices.ContainsFunc(slices.Concat(head.Manifests, base.Manifests), (*manifests.Manifest).Ours) {
		return none, errors.New("neither the input nor the base has anything for Grafana; check both paths")
	}

	var chosen *manifests.Grafana
	if input.url != "" || input.grafana != "" {
		// If the change removes the Grafana resource, only the base has it.
		if chosen, err = input.choose(head); chosen == nil {
			if earlier, _ := input.choose(base); earlier != nil {
				chosen = earlier
			} else if err != nil {
				return none, err
			}
		}
	}
	key := ""
	if chosen != nil {
		key = chosen.Key()
	}
	change := preview.NewChange(command.Context(), base, head, key)
	if input.url == "" {
		return change.Report(), nil
	}
	client, err := input.open(command.Context())
	if err != nil {
		return none, err
	}
	defer client.Close()
	resources := resourcesFor(nil, head)
	if len(head.Grafanas) > 0 {
		resources = resourcesFor(chosen, head)
	}
	return preview.Compare(command.Context(), client, chosen, head, resources, change)
}

// loadBase only warns of the base's errors, so that a pull request that repairs them can be compared.
func loadBase(command *cobra.Command, input *untrustedInput, crds fs.FS, paths []string) (*manifests.Cluster, error) {
	for _, path := range paths {
		if _, err := os.Stat(path); path != "-" && errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("--base: %q does not exist; check the base branch out there or, if the change adds this folder, give an empty one", path)
		}
	}
	base, err := input.loadOffline(command, crds, paths)
	if err == nil && base.Errors > 0 && len(base.Manifests)+len(base.Resources) == 0 {
		err = errors.New(strings.TrimSpace(base.String()))
	}
	if err != nil {
		return nil, fmt.Errorf("--base can't be read, so what is deleted is unknown; give the last commit that builds: %w", err)
	}
	base.Render(command.Context(), func(r *manifests.Resource) bool { return !preview.NeedsCredentials(r) })
	for _, finding := range base.Findings {
		if finding.Severity == manifests.Error {
			command.PrintErrln("in the base:", finding)
		}
	}
	return base, nil
}
