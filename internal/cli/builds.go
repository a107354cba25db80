package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/tools/kustomization"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

const buildHelp = `A folder with a kustomization file is built as kustomize build would, remote bases included,
but without Helm or plugins. In any other folder, the kustomizations further down are built.`

func addLoadRestrictorFlag(command *cobra.Command, restrictor *kustomization.LoadRestrictor) {
	command.Flags().Var(restrictor, "load-restrictor", "as for kustomize: LoadRestrictionsNone lets a kustomization read files outside its folder")
}

// input is what a command's arguments hold.
type input struct {
	files []manifests.File
	// overlays are the kustomizations below a folder that declare the same objects as another one there, as those
	// for staging and production do. Each is applied without the others.
	overlays []kustomization.Result
	// buildErr is the error of the first build that has failed. files has a finding for each.
	buildErr error
}

// readOrBuild is readFiles, except that kustomizations are built, and have to make one apply.
func readOrBuild(paths []string, stdin io.Reader, options ...kustomization.Option) ([]manifests.File, error) {
	in, err := readInput(paths, stdin, options...)
	if err = cmp.Or(err, in.buildErr); err != nil || len(in.overlays) == 0 {
		return in.files, err
	}
	var folders []string
	for _, overlay := range in.overlays {
		folders = append(folders, overlay.Dir)
	}
	return nil, fmt.Errorf("the kustomizations %s declare the same objects; name the one that you apply", fault.List(folders))
}

// applies returns the files of each apply.
func (in input) applies() (applies [][]manifests.File) {
	for _, overlay := range in.overlays {
		applies = append(applies, append(manifests.FilesOf(overlay), in.files...))
	}
	if applies == nil {
		return [][]manifests.File{in.files}
	}
	return applies
}

func readInput(paths []string, stdin io.Reader, options ...kustomization.Option) (in input, _ error) {
	var plain, tops, kustomizations []string
	// used has the real path of each file that a build has read.
	used := map[string]bool{}
	build := func(folder string) kustomization.Result {
		result := kustomization.Run(folder, options...)
		in.buildErr = cmp.Or(in.buildErr, result.Failure())
		for _, path := range result.Read {
			used[path] = true
		}
		return result
	}
	isBuilt := func(folder string) bool { return used[kustomization.RealPath(kustomization.FileIn(folder))] }

	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case path == "-" || err != nil || !info.IsDir():
			plain = append(plain, path)
		case kustomization.FileIn(path) != "":
			in.files = append(in.files, manifests.FilesOf(build(path))...)
		default:
			tree, err := kustomization.Find(path)
			if err != nil {
				return in, fmt.Errorf("%s: %w", path, err)
			}
			plain, tops, kustomizations = append(plain, path), append(tops, tree.Tops...), append(kustomizations, tree.Folders...)
		}
	}
	var found []kustomization.Result
	for _, folder := range tops {
		if !isBuilt(folder) {
			found = append(found, build(folder))
		}
	}
	for _, result := range found {
		if slices.ContainsFunc(found, func(other kustomization.Result) bool { return other.Dir != result.Dir && other.Overlaps(result) }) {
			in.overlays = append(in.overlays, result)
		} else {
			in.files = append(in.files, manifests.FilesOf(result)...)
		}
	}
	for _, folder := range kustomizations {
		if !isBuilt(folder) {
			in.files = append(in.files, manifests.UnusedKustomization(folder))
		}
	}

	files, err := readFiles(plain, stdin)
	// The sources of a kustomization are checked through what it builds.
	files = slices.DeleteFunc(files, func(file manifests.File) bool {
		inFolder := func(folder string) bool { return strings.HasPrefix(file.Name, folder+string(filepath.Separator)) }
		return !file.Named && (used[kustomization.RealPath(file.Name)] || slices.ContainsFunc(kustomizations, inFolder))
	})
	in.files = append(in.files, files...)
	return in, err
}
