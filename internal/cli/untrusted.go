package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/preview"
	"hashboard.dev/hashboard/internal/tools/printable"
	"hashboard.dev/hashboard/internal/tools/untrusted"
)

// untrustedInput loads manifests that may come from a fork's pull request.
type untrustedInput struct {
	applyOptions
	allowRemote bool
}

func (u *untrustedInput) addRemoteFlag(command *cobra.Command) {
	command.Flags().BoolVar(&u.allowRemote, "allow-remote-bases", false, "let a kustomization fetch URLs and Git repositories, from any address; only for trusted pull requests")
}

// loadHead is loadOffline for the files that the pull request's author has written.
func (u *untrustedInput) loadHead(command *cobra.Command, crds fs.FS, paths []string) (*manifests.Cluster, error) {
	for _, path := range paths {
		if err := untrusted.CheckLinks(path, inputExtensions); err != nil {
			return nil, err
		}
	}
	return u.loadOffline(command, crds, paths)
}

func (u *untrustedInput) loadOffline(command *cobra.Command, crds fs.FS, paths []string) (cluster *manifests.Cluster, err error) {
	if u.allowRemote {
		return u.load(command, crds, paths)
	}
	err = untrusted.Offline(func() (err error) {
		cluster, err = u.load(command, crds, paths)
		return err
	})
	if err != nil && untrusted.IsRemote(err.Error()) {
		return nil, fmt.Errorf("%s refers to a URL or a Git repository; copy that into this repository or, if you trust the author, pass --allow-remote-bases", strings.Join(paths, ", "))
	}
	return cluster, err
}

// withoutCredentials leaves out the resources whose download would send a Secret to an address that the pull request chose.
func withoutCredentials(resources []*manifests.Resource) []*manifests.Resource {
	return slices.DeleteFunc(slices.Clone(resources), preview.NeedsCredentials)
}

// withPrintableErrors escapes what a command prints on standard error, where findings and kustomize's errors quote the input.
func withPrintableErrors(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, paths []string) error {
		command.SetErr(printable.Writer{To: command.ErrOrStderr()})
		err := run(command, paths)
		if err != nil && printable.Lines(err.Error()) != err.Error() {
			return errors.New(printable.Lines(err.Error()))
		}
		return err
	}
}
