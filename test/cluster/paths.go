package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Found at start-up, before a test can change directory.
var root = findRoot()

// Root returns the checkout's top folder: the nearest with a go.mod above where the process started.
func Root() string { return root }

func findRoot() string {
	start, err := os.Getwd()
	if err != nil {
		return "."
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, "go.mod")) {
			return dir
		}
	}
	return start
}

// These must come from one place, or their versions could differ.
var servers = []string{"etcd", "kube-apiserver", "kube-controller-manager"}

// Tool returns the path of a program that `make tools` fetches, whether or not it is there.
// The folder in KUBEBUILDER_ASSETS overrides the servers, and whichever clients it holds.
func Tool(name string) string {
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		if path := filepath.Join(assets, name); slices.Contains(servers, name) || exists(path) {
			return path
		}
	}
	return filepath.Join(Root(), "bin", "tools", "bin", name)
}

func requireTools(names ...string) error {
	for _, name := range names {
		if path := Tool(name); !exists(path) {
			return fmt.Errorf("%s is missing: run `make tools`, and unset or correct KUBEBUILDER_ASSETS if it is set", path)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
