package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
	. "github.com/onsi/gomega"
)

// dockerfile is what the Dockerfile says, for one version and linux/amd64.
type dockerfile struct {
	// args are those with which the first stage runs this command, and copies are the last stage's COPY instructions.
	args, copies []string
	config       v1.Config
}

func readDockerfile(t *testing.T, version string) dockerfile {
	g := NewWithT(t)
	text := strings.NewReplacer("\\\n", "", "$VERSION", version, "$TARGETOS", "linux", "$TARGETARCH", "amd64").Replace(string(must(os.ReadFile("../../Dockerfile"))))
	first, last, found := strings.Cut(text, "\nFROM scratch\n")
	g.Expect(found).To(BeTrue(), "the last stage should start from scratch")
	command := regexp.MustCompile(`(?m)^RUN .* go run \./hack/image (.*)$`).FindStringSubmatch(first)
	g.Expect(command).NotTo(BeNil())

	d := dockerfile{
		args:   strings.Fields(strings.ReplaceAll(command[1], `"`, "")),
		config: v1.Config{Labels: map[string]string{}, ExposedPorts: map[string]struct{}{}},
	}
	for line := range strings.Lines(last) {
		switch instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " "); instruction {
		case "", "#", "ARG":
		case "COPY":
			d.copies = append(d.copies, rest)
		case "USER":
			d.config.User = rest
		case "ENTRYPOINT":
			g.Expect(json.Unmarshal([]byte(rest), &d.config.Entrypoint)).To(Succeed())
		case "CMD":
			g.Expect(json.Unmarshal([]byte(rest), &d.config.Cmd)).To(Succeed())
		case "EXPOSE":
			for port := range strings.FieldsSeq(rest) {
				d.config.ExposedPorts[port+"/tcp"] = struct{}{}
			}
		case "LABEL":
			for label := range strings.FieldsSeq(rest) {
				key, value, _ := strings.Cut(label, "=")
				d.config.Labels[key] = value
			}
		default:
			t.Fatalf("this test can't compare the Dockerfile's %s with the image", instruction)
		}
	}
	return d
}

func TestTheDockerfileHasTheSameUserEntryPointAndFiles(t *testing.T) {
	g := NewWithT(t)
	d := readDockerfile(t, "v1.2.3")
	inSmallCheckout(t)
	build(t, "-version", "v1.2.3", "-archive", "image.tar", "linux/amd64")
	image := must(tarball.ImageFromPath("image.tar", nil))
	g.Expect(must(image.ConfigFile()).Config).To(Equal(d.config))

	g.Expect(d.copies).To(ConsistOf("--from=build /out /"))
	g.Expect(d.args).To(ContainElement("/out"))
	defer syscall.Umask(syscall.Umask(0o022)) // as in a Docker build
	build(t, strings.Fields(strings.Replace(strings.Join(d.args, " "), "/out", "out", 1))...)
	copied := map[string]string{}
	g.Expect(fs.WalkDir(os.DirFS("out"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != "." {
			content, _ := os.ReadFile(filepath.Join("out", path)) // a folder has none
			copied[path] = fmt.Sprintf("%s %x", must(entry.Info()).Mode()&^fs.ModeSetgid, sha256.Sum256(content))
		}
		return err
	})).To(Succeed())
	content, described := entries(image)
	g.Expect(described).To(Equal(copied))
	g.Expect(content).To(And(HaveKey("hashboard"), HaveKey("LICENSE"), HaveKey("etc/ssl/certs/ca-certificates.crt")))
}

func TestDockerignoreLetsInAllThatTheBuildReads(t *testing.T) {
	g := NewWithT(t)
	t.Chdir("../..")
	ignored := must(patternmatcher.New(must(ignorefile.ReadAll(strings.NewReader(string(must(os.ReadFile(".dockerignore"))))))))
	const sources = `{{if and .Module .Module.Main}}{{$dir := .ImportPath}}` +
		`{{range .GoFiles}}{{$dir}}/{{.}} {{end}}{{range .EmbedFiles}}{{$dir}}/{{.}} {{end}}{{end}}`
	listed := string(must(exec.Command("go", "list", "-deps", "-f", sources, ".", "./hack/image").Output()))
	needed := strings.Fields(strings.ReplaceAll(listed, "hashboard.dev/hashboard/", ""))
	g.Expect(needed).To(ContainElements("main.go", "hack/image/main.go", HavePrefix("config/crd/bases/")))
	for _, path := range append(needed, "go.mod", "go.sum", "LICENSE") {
		g.Expect(ignored.MatchesOrParentMatches(path)).To(BeFalse(), path)
	}
	g.Expect(ignored.MatchesOrParentMatches("kubeconfig")).To(BeTrue())
}
