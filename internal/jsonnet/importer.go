package jsonnet

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	gojsonnet "github.com/google/go-jsonnet"
	"github.com/grafana/grafana-operator/v5/embeds"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
)

// vendor is where jsonnet-bundler puts a project's dependencies.
const vendor = "vendor"

// importer finds imports as the jsonnet command does: beside the importing file, and then in a list of directories.
// It has only files in memory, so no path can lead to the disk.
type importer struct {
	// main is the id of the program's main file.
	main string
	// search has the directories, in the order in which they are searched.
	search []place
	// libraries count as one directory, so a path that starts with .. may lead from one to another.
	libraries []*tree
	// opened has each file that has been imported, by its id.
	opened map[string]*openedFile

	// These describe the latest import, for an error's message.
	lastFrom, lastPath, lastProblem string
}

// place is a file or directory in a tree.
type place struct {
	tree *tree
	path string
}

// id is unique among a program's files. It is also what std.thisFile gives, so it has no ConfigMap's hash in it.
func (p place) id() string { return p.tree.id + p.path }

type openedFile struct {
	place
	contents gojsonnet.Contents
}

func (f openedFile) origin() string { return f.tree.originOf(f.tree.withoutPrefix(f.path)) }

// newImporter returns nil and a problem if an archive can't be read, or the main file is missing.
func newImporter(p Program) (*importer, reply) {
	budget := newBudget()
	own, err := newTree("", p.Own, budget)
	if err != nil {
		return nil, reply{Origin: p.Own.Origin, Problem: err.Error()}
	}
	// An archive that was made of a directory has everything inside that one.
	top := ""
	if _, found := own.read(p.Main); !found {
		top = own.onlyDirectory()
	}
	main := place{own, path.Join(top, p.Main)}
	i := &importer{main: main.id(), opened: map[string]*openedFile{}}
	if !i.open(main) {
		return nil, reply{Origin: p.Own.Origin, Problem: fmt.Sprintf("it has no file %s%s", p.Main, own.programs())}
	}

	for _, directory := range slices.Backward(slices.Concat([]string{vendor, ""}, p.JPath)) {
		i.search = append(i.search, place{own, path.Join(".", top, directory)})
	}
	for n, library := range slices.Backward(p.Libraries) {
		files, err := newTree(fmt.Sprintf("<library %d>/", n), library, budget)
		if err != nil {
			return nil, reply{Origin: library.Origin, Problem: err.Error()}
		}
		i.search = append(i.search, place{files, ""}, place{files, path.Join(files.Prefix, vendor)})
		i.libraries = append(i.libraries, files)
	}
	i.search = append(i.search, bundledDirectories(p.Main == inlineName)...)
	return i, reply{}
}

// bundledDirectories has grafonnet-lib under each name that programs know it by. grafana-operator also
// gives an inline program the library's files by their bare names, which elsewhere would hide a missing key.
func bundledDirectories(inline bool) []place {
	const parent, library = "github.com/grafana", "grafonnet-lib"
	files := &tree{id: "<bundled>/", Files: Files{Origin: "the bundled " + library, Prefix: parent}, content: map[string][]byte{}}
	_ = fs.WalkDir(embeds.GrafonnetEmbed, library, func(name string, entry fs.DirEntry, _ error) (err error) { // embedded files can always be read
		if !entry.IsDir() {
			files.content[path.Join(parent, name)], err = embeds.GrafonnetEmbed.ReadFile(name)
		}
		return err
	})
	directories := []place{{files, ""}, {files, parent}, {files, path.Join(parent, library)}}
	if inline {
		directories = append(directories, place{files, path.Join(parent, library, "grafonnet")})
	}
	return directories
}

// Import implements gojsonnet.Importer. from is "" for the main file.
func (i *importer) Import(from, name string) (gojsonnet.Contents, string, error) {
	if from == "" {
		return i.opened[i.main].contents, i.main, nil
	}
	i.lastFrom, i.lastPath = from, name
	importing := i.opened[from]
	beside := []place{{importing.tree, path.Dir(importing.path)}}
	if strings.HasPrefix(name, "../") && slices.Contains(i.libraries, importing.tree) {
		for _, library := range i.libraries {
			beside = append(beside, place{library, path.Dir(importing.path)})
		}
	}
	for _, directory := range slices.Concat(beside, i.search) {
		if file := (place{directory.tree, path.Join(directory.path, name)}); !path.IsAbs(name) && i.open(file) {
			return i.opened[file.id()].contents, file.id(), nil
		}
	}
	i.lastProblem = fmt.Sprintf("there is no %q to import; it must be a key of the same ConfigMap, or a file in an archive or in spec.jsonnetLibraries", name)
	return gojsonnet.Contents{}, "", errors.New(i.lastProblem)
}

// open adds a file to those that are opened, and reports whether it exists.
func (i *importer) open(file place) bool {
	if i.opened[file.id()] != nil {
		return true
	}
	content, found := file.tree.read(file.path)
	if !found {
		return false
	}
	// Jsonnet refuses a byte order mark, and would keep carriage returns in a text block.
	if slices.Contains([]string{".jsonnet", ".libsonnet", ".json"}, path.Ext(file.path)) || file.id() == i.main {
		content = bytes.ReplaceAll(render.DecodeText(content), []byte("\r\n"), []byte("\n"))
	}
	i.opened[file.id()] = &openedFile{file, gojsonnet.MakeContentsRaw(content)}
	return true
}

// programs ends the message about a missing main file.
func (t *tree) programs() string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(t.content)), func(name string) bool { return !IsProgram(name) })
	if len(names) == 0 {
		return ""
	}
	return "; its programs are " + fault.List(names)
}
