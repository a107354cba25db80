// Package cli holds the commands of the hashboard binary.
package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by a release, with -ldflags "-X hashboard.dev/hashboard/internal/cli.version=...".
var version string

// ErrFound means that a command worked, and found something that it has already reported.
var ErrFound = errors.New("problems were found")

// New returns the root command. crds holds the CustomResourceDefinitions, at any depth.
func New(crds fs.FS) *cobra.Command {
	root := &cobra.Command{
		Use:          "hashboard",
		Short:        "Keep Grafana equal to what is in Git",
		Version:      cmp.Or(version, buildVersion()),
		SilenceUsage: true,
	}
	// Without this declaration, cobra would add the shorthand -v too.
	root.Flags().Bool("version", false, "print the version")
	for _, command := range []*cobra.Command{newRun(), newAdd(), newLint(crds), newRender(crds), newDiff(crds), newPreview(crds), newPull(crds), newWait(crds)} {
		root.AddCommand(withProgramLimits(command))
	}
	root.AddCommand(newInit(), newStatus(), newExplain(), newExport(), newMigrate())
	return root
}

// buildVersion is the version that Go derives from the checkout.
func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// InvokedAs rewrites the help for a kubectl plugin, if the program's path shows that it runs as one.
func InvokedAs(root *cobra.Command, path string) *cobra.Command {
	if strings.HasPrefix(filepath.Base(path), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl hashboard"}
		for _, command := range root.Commands() {
			command.Example = strings.ReplaceAll(command.Example, " hashboard ", " kubectl hashboard ")
			command.Example = strings.ReplaceAll(command.Example, "kubectl kubectl ", "kubectl ")
		}
	}
	return root
}
