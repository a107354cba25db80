package main

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// files returns all that one platform's image holds.
func (r release) files(platform v1.Platform) ([]file, error) {
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return nil, err
	}
	binary, err := r.compile(platform)
	if err != nil {
		return nil, err
	}
	bill, err := sbom(binary, r.version)
	if err != nil {
		return nil, fmt.Errorf("writing the SBOM: %w", err)
	}
	return []file{
		{path: "LICENSE", content: license},
		{path: "etc/ssl/certs/ca-certificates.crt", content: certificates()},
		{path: "hashboard", content: binary, executable: true},
		{path: "sbom.cdx.json", content: bill},
	}, nil
}

// compile returns the static binary of the main package in the current folder.
func (r release) compile(platform v1.Platform) ([]byte, error) {
	work, err := os.MkdirTemp("", "hashboard-image-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)

	fmt.Fprintln(os.Stderr, "Building", platform)
	binary := filepath.Join(work, "hashboard")
	// Without Git's state in the binary, a clone and a source archive give the same image.
	command := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", binary,
		"-ldflags", "-s -w -X hashboard.dev/hashboard/internal/cli.version="+r.version, ".")
	// These replace the user's own settings, which would change the digest or need a newer processor.
	command.Env = append(os.Environ(), "GOOS="+platform.OS, "GOARCH="+platform.Architecture, "GOAMD64=v1", "GOARM64=v8.0",
		"CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-tags=kustomize_disable_go_plugin_support")
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		return nil, fmt.Errorf("compiling for %s: %w", platform, err)
	}
	return os.ReadFile(binary)
}

// certificates returns Mozilla's root certificates, at the version in go.mod. They are a file and not
// linked in, because the fallback package would parse them all at every start and keep them in memory.
func certificates() []byte {
	var text bytes.Buffer
	for root := range bundle.Roots() {
		// A PEM file can't say that Mozilla trusts a root only for certificates issued before some date.
		if root.Constraint == nil {
			text.Write(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate}))
		}
	}
	return text.Bytes()
}
