// Package untrusted reads manifests that anyone may have written, such as those of a fork's pull request.
package untrusted

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var errRemote = errors.New("remote files are turned off")

// Offline calls build while kustomize can neither download a file nor run git, as it would do for any address and
// with the user's Git credentials. kustomize has no option for that, so this changes the whole process until build returns.
func Offline(build func() error) error {
	transport, path := http.DefaultTransport, os.Getenv("PATH")
	defer func() {
		http.DefaultTransport = transport
		_ = os.Setenv("PATH", path) // it was valid before
	}()
	http.DefaultTransport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return nil, errRemote }}
	if err := os.Setenv("PATH", ""); err != nil {
		return err
	}
	return build()
}

// IsRemote reports whether a build failed because Offline stopped it. It goes by the message, as kustomize keeps only the text of some errors.
func IsRemote(message string) bool {
	return strings.Contains(message, errRemote.Error()) || strings.Contains(message, "no 'git' program")
}

// CheckLinks fails if path, or a file with one of these extensions below it, is a symbolic link that leaves the working
// directory. For a path outside the working directory, the links must stay below that path.
func CheckLinks(path string, extensions []string) error {
	root, err := filepath.Abs(".")
	if err != nil {
		return err
	}
	absolute, _ := filepath.Abs(path) // it fails only as the call above does
	if !isBelow(absolute, root) {
		root = absolute
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return nil //nolint:nilerr // a missing path is reported when it is read
	}
	check := func(name string) error {
		if target, err := filepath.EvalSymlinks(filepath.Join(absolute, name)); err == nil && !isBelow(target, root) {
			return fmt.Errorf("%s is a link that leads out of the checkout; put the file itself there", filepath.Join(path, name))
		}
		return nil
	}
	if err := check("."); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(absolute), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 && slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
			return check(name)
		}
		return nil
	})
}

func isBelow(path, root string) bool {
	relative, err := filepath.Rel(root, path)
	return err == nil && filepath.IsLocal(relative)
}
