package main

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"debug/elf"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/CycloneDX/cyclonedx-go"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"
	"golang.org/x/crypto/x509roots/fallback/bundle"

	"hashboard.dev/hashboard/test/registry"
)

// inSmallCheckout moves to a new checkout whose program only prints its version, and so compiles at once.
func inSmallCheckout(t *testing.T) {
	t.Chdir(t.TempDir())
	NewWithT(t).Expect(writeFolder(".", []file{
		{path: "LICENSE", content: []byte("licence")},
		{path: "go.mod", content: []byte("module hashboard.dev/hashboard\ngo 1.26\nrequire example.com/lib v1.2.3\nreplace example.com/lib => ./lib")},
		{path: "main.go", content: []byte(`package main; import ("example.com/lib"; "hashboard.dev/hashboard/internal/cli"); func main() { lib.Print(cli.Version()) }`)},
		{path: "internal/cli/cli.go", content: []byte("package cli; var version string; func Version() string { return version }")},
		{path: "lib/go.mod", content: []byte("module example.com/lib")},
		{path: "lib/lib.go", content: []byte("package lib; func Print(s string) { print(s) }")},
	})).To(Succeed())
}

// build runs the command, and returns what it prints.
func build(t *testing.T, args ...string) string {
	t.Helper()
	var stdout strings.Builder
	NewWithT(t).Expect(run(args, &stdout)).To(Succeed())
	return strings.TrimSpace(stdout.String())
}

// must returns a value, and panics on an error.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// entries returns the content of an image's files, and the mode and hash of its files and folders, by their paths.
func entries(image v1.Image) (content map[string][]byte, described map[string]string) {
	content, described = map[string][]byte{}, map[string]string{}
	for archive := tar.NewReader(mutate.Extract(image)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return content, described
		}
		path := filepath.Clean(must(header, err).Name)
		content[path] = must(io.ReadAll(archive))
		described[path] = fmt.Sprintf("%s %x", header.FileInfo().Mode(), sha256.Sum256(content[path]))
	}
}

func TestTwoBuildsGiveTheSameArchive(t *testing.T) {
	g := NewWithT(t)
	archive := func(version string) (digest string, hash [sha256.Size]byte) {
		inSmallCheckout(t)
		digest = build(t, "-version", version, "-archive", "dist/image.tar", "linux/amd64", "linux/arm64")
		g.Expect(os.ReadDir("dist")).To(HaveLen(1))
		return digest, sha256.Sum256(must(os.ReadFile("dist/image.tar")))
	}
	digest, hash := archive("v1.2.3")
	g.Expect(digest).To(MatchRegexp("^hashboard:dev@sha256:[0-9a-f]{64}$"))

	for variable, value := range map[string]string{"GOFLAGS": "-gcflags=-N", "GOAMD64": "v3", "GOARM64": "v9.0", "CGO_ENABLED": "1"} {
		t.Setenv(variable, value)
	}
	again, hashAgain := archive("v1.2.3")
	g.Expect(again).To(Equal(digest), "in another folder, with other settings of Go")
	g.Expect(hashAgain).To(Equal(hash))

	other, _ := archive("v1.2.4")
	g.Expect(other).NotTo(Equal(digest))
}

func TestTheArchiveHoldsEachPlatformAndIsReadInBothFormats(t *testing.T) {
	g := NewWithT(t)
	inSmallCheckout(t)
	printed := build(t, "-version", "v1.2.3", "-source", "https://git.example.com/a", "-archive", "image.tar", "linux/arm64", "linux/amd64", "linux/arm64")

	unpacked := t.TempDir()
	g.Expect(exec.Command("tar", "-xf", "image.tar", "-C", unpacked).Run()).To(Succeed())
	top := must(layout.ImageIndexFromPath(unpacked))
	named := must(top.IndexManifest()).Manifests
	g.Expect(named).To(ConsistOf(HaveField("Annotations", HaveKeyWithValue("io.containerd.image.name", "docker.io/library/hashboard:dev"))))
	g.Expect(printed).To(HaveSuffix(named[0].Digest.String()))

	index := must(top.ImageIndex(named[0].Digest))
	platforms := must(index.IndexManifest()).Manifests
	g.Expect(platforms).To(HaveExactElements(HaveField("Platform.Architecture", "arm64"), HaveField("Platform.Architecture", "amd64")))
	for i, machine := range []elf.Machine{elf.EM_AARCH64, elf.EM_X86_64} {
		image := must(index.Image(platforms[i].Digest))
		config := must(image.ConfigFile())
		g.Expect(config.Platform()).To(Equal(platforms[i].Platform))
		g.Expect(config.Created.Unix()).To(BeZero())
		g.Expect(config.Config.Labels).To(HaveKeyWithValue("org.opencontainers.image.source", "https://git.example.com/a"))
		content, _ := entries(image)
		g.Expect(must(elf.NewFile(bytes.NewReader(content["hashboard"]))).Machine).To(Equal(machine))

		var bom cyclonedx.BOM
		g.Expect(json.Unmarshal(content["sbom.cdx.json"], &bom)).To(Succeed())
		g.Expect(bom.Metadata.Component.PackageURL).To(Equal("pkg:golang/hashboard.dev/hashboard@v1.2.3"))
		g.Expect(*bom.Components).To(ConsistOf(
			HaveField("PackageURL", "pkg:golang/example.com/lib@v1.2.3"),
			And(HaveField("Name", "stdlib"), WithTransform(func(c cyclonedx.Component) bool { return strings.HasPrefix(runtime.Version(), "go"+c.Version) }, BeTrue())),
		))
	}

	asDocker := must(tarball.ImageFromPath("image.tar", new(must(name.NewTag("hashboard:dev")))))
	_, described := entries(asDocker)
	_, first := entries(must(index.Image(platforms[0].Digest)))
	g.Expect(described).To(Equal(first))
}

func TestAPushUsesDockersLoginAndIsRefusedBeforeCompiling(t *testing.T) {
	g := NewWithT(t)
	server := registry.Start(t)
	img := server.Host + "/team/hashboard:dev"

	// Nothing could be built here, so the error shows what came first.
	t.Chdir(t.TempDir())
	t.Setenv("DOCKER_CONFIG", server.DockerConfig("wrong-password"))
	err := run([]string{"-name", img, "-push", "linux/amd64"}, io.Discard)
	g.Expect(err).To(MatchError(And(ContainSubstring("docker login "+server.Host), Not(ContainSubstring("wrong-password")))))

	inSmallCheckout(t)
	t.Setenv("DOCKER_CONFIG", server.DockerConfig(registry.Password))
	pushed := build(t, "-name", img, "-push", "linux/amd64")
	stored := must(remote.Head(must(name.NewTag(img)), remote.WithAuthFromKeychain(authn.DefaultKeychain)))
	g.Expect(pushed).To(Equal(img + "@" + stored.Digest.String()))
	g.Expect(build(t, "-name", img, "-archive", "image.tar", "linux/amd64")).To(Equal(pushed))
}

func TestAFailedBuildKeepsTheLastArchive(t *testing.T) {
	g := NewWithT(t)
	inSmallCheckout(t)
	g.Expect(writeFolder(".", []file{{path: "image.tar", content: []byte("last")}, {path: "main.go", content: []byte("package main")}})).To(Succeed())
	g.Expect(run([]string{"-archive", "image.tar", "linux/amd64"}, io.Discard)).To(MatchError(ContainSubstring("compiling for linux/amd64")))
	g.Expect(os.ReadFile("image.tar")).To(BeEquivalentTo("last"))
}

func TestTheCertificatesAreTheRootsThatMozillaFullyTrusts(t *testing.T) {
	g := NewWithT(t)
	names := map[string]string{}
	for block, rest := pem.Decode(certificates()); block != nil; block, rest = pem.Decode(rest) {
		names[string(block.Bytes)] = must(x509.ParseCertificate(block.Bytes)).Subject.CommonName
	}
	g.Expect(names).To(ContainElements("ISRG Root X1", "DigiCert Global Root G2", "Amazon Root CA 1"))
	for root := range bundle.Roots() {
		_, included := names[string(root.Certificate)]
		g.Expect(included).To(Equal(root.Constraint == nil))
	}
}
