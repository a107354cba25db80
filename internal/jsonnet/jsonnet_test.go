package jsonnet

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/sandbox"
)

// keys takes alternating names and contents.
func keys(origin string, pairs ...string) Files {
	files := Files{Origin: origin, Keys: map[string][]byte{}}
	for i := 0; i < len(pairs); i += 2 {
		files.Keys[pairs[i]] = []byte(pairs[i+1])
	}
	return files
}

// archive takes alternating names and contents. A content that starts with "-> " makes a link.
func archive(pairs ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for i := 0; i < len(pairs); i += 2 {
		if target, isLink := strings.CutPrefix(pairs[i+1], "-> "); isLink {
			_ = w.WriteHeader(&tar.Header{Name: pairs[i], Typeflag: tar.TypeSymlink, Linkname: target})
			continue
		}
		_ = w.WriteHeader(&tar.Header{Name: pairs[i], Size: int64(len(pairs[i+1]))})
		_, _ = w.Write([]byte(pairs[i+1]))
	}
	_ = w.Close()
	return string(render.Gzip(out.Bytes()))
}

func inConfigMap(text string, otherKeys ...string) Program {
	return Program{Own: keys("ConfigMap shop", append(otherKeys, "shop.jsonnet", text)...), Main: "shop.jsonnet"}
}

func project(main string, jPath []string, pairs ...string) Program {
	return Program{Own: Files{Origin: "project", Archive: []byte(archive(pairs...))}, Main: main, JPath: jPath}
}

func (p Program) with(libraries ...Files) Program {
	p.Libraries = libraries
	return p
}

func prefixed(prefix string, files Files) Files {
	files.Prefix = prefix
	return files
}

func TestImportsAreFoundAsByTheCommand(t *testing.T) {
	const importX, right, wrong = "import 'x.libsonnet'", "'right'", "'wrong'"
	library := func(content string) Files { return keys("ConfigMap lib", "x.libsonnet", content) }
	for name, p := range map[string]Program{
		"another key, before a library": inConfigMap(importX, "x.libsonnet", right).with(library(wrong)),
		"a key as text":                 inConfigMap("importstr './note.md'", "note.md", "right"),
		"the later library":             inConfigMap(importX).with(library(wrong), library(right)),
		"beside the importing file": inConfigMap("import 'a/b/main.libsonnet'", "x.libsonnet", wrong).
			with(prefixed("/a/b/", keys("lib", "main.libsonnet", importX, "x.libsonnet", right))),
		"a library beside the importing one": inConfigMap("import 'a/main.libsonnet'").
			with(prefixed("a", keys("a", "main.libsonnet", "import '../b/x.libsonnet'")), prefixed("b", library(right))),
		"a vendor directory with links": inConfigMap("import 'old/main.libsonnet'").with(keys("lib", "all.tgz", archive(
			"./vendor/old", "-> example.com/new", "./vendor/example.com/new/main.libsonnet", "import 'example.com/x.libsonnet'", "./vendor/example.com/x.libsonnet", right))),
		"a key before its archive":  inConfigMap(importX, "x.libsonnet", right, "a.tar.gz", archive("x.libsonnet", wrong)),
		"the later jPath":           project("m.jsonnet", []string{"a", "./b/"}, "m.jsonnet", importX, "a/x.libsonnet", wrong, "b/x.libsonnet", right),
		"the top of a project":      project("./d/m.jsonnet", nil, "d/m.jsonnet", importX, "x.libsonnet", right),
		"a parent directory":        project("d/m.jsonnet", nil, "d/m.jsonnet", "import '../x.libsonnet'", "x.libsonnet", right),
		"an archive of a directory": project("m.jsonnet", []string{"lib"}, "._p", "", "p/m.jsonnet", importX, "p/lib/x.libsonnet", right),
		"a vendored grafonnet-lib":  inConfigMap("import 'grafonnet/grafana.libsonnet'", "v.tgz", archive("vendor/grafonnet/grafana.libsonnet", right)),
	} {
		r := evaluate(p)
		NewWithT(t).Expect(string(r.Output)+r.Problem).To(Equal("\"right\"\n"), name)
	}
}

func TestGrafonnetLibIsBundled(t *testing.T) {
	for _, path := range []string{"grafonnet/", "", "grafonnet-lib/grafonnet/", "github.com/grafana/grafonnet-lib/grafonnet/", "grafonnet-7.0/"} {
		r := evaluate(Inline("spec.jsonnet", fmt.Appendf(nil, "(import '%sgrafana.libsonnet').dashboard.new(title='Shop').title", path)))
		NewWithT(t).Expect(string(r.Output)+r.Problem).To(Equal("\"Shop\"\n"), path)
	}
	NewWithT(t).Expect(evaluate(inConfigMap("import 'dashboard.libsonnet'")).Problem).To(HavePrefix("there is no"), "a missing key isn't taken from it")
}

func TestAProgramMayBeSavedInAnyWay(t *testing.T) {
	const text = "{a: |||\n  one\n\n  two\n|||}\n"
	for _, saved := range []string{text, "\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text)} {
		for _, p := range []Program{Inline("a", []byte(saved)), inConfigMap("import 'x.libsonnet'", "x.libsonnet", saved)} {
			NewWithT(t).Expect(evaluate(p).Output).To(MatchJSON(`{"a": "one\n\ntwo\n"}`))
		}
	}
}

func TestAProgramReadsNoFile(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	file := filepath.Join(dir, "canary")
	g.Expect(os.WriteFile(file, []byte("1"), 0o600)).To(Succeed())
	t.Chdir(dir)
	for _, path := range []string{file, "canary", strings.Repeat("../", 30) + file, "absolute", "relative", "directory/canary", "loop/canary"} {
		for _, keyword := range []string{"import", "importstr", "importbin"} {
			r := evaluate(project("m.jsonnet", []string{dir, "../../.." + dir}, "m.jsonnet", fmt.Sprintf("%s %q", keyword, path),
				"absolute", "-> "+file, "relative", "-> "+strings.Repeat("../", 30)+file, "directory", "-> "+dir, "loop", "-> loop/loop"))
			g.Expect(r.Problem).To(HavePrefix("there is no"), path)
		}
	}
}

func TestErrorsGiveFileAndLine(t *testing.T) {
	g := NewWithT(t)
	for want, p := range map[string]Program{
		"spec.jsonnet: line 2, column 4: Unknown variable: b":                  Inline("spec.jsonnet", []byte("{\na: b}")),
		"ConfigMap shop, key shop.jsonnet: line 2, column 1: one two":          inConfigMap("\nerror 'one\\ntwo'"),
		"ConfigMap shop, key shop.jsonnet: line 1, column 1: Not enough":       inConfigMap("std.format('%s %s', [1])"),
		"ConfigMap shop, key shop.jsonnet: line 1, column 1: Undefined extern": inConfigMap("std.extVar('a')"),
		`line 1, column 1: there is no "x.libsonnet" to import`:                inConfigMap("import 'x.libsonnet'"),
		"ConfigMap shop, key x.libsonnet: line 3, column 1: Unexpected":        inConfigMap("import 'x.libsonnet'", "x.libsonnet", "{\na:\n}"),
		"ConfigMap lib, key x.libsonnet: line 1, column 7: no (reached from line 2 of ConfigMap shop, key shop.jsonnet)": inConfigMap("\n(import 'a/x.libsonnet').f()").
			with(prefixed("a", keys("ConfigMap lib", "x.libsonnet", "{f(): error 'no'}"))),
		"max stack frames exceeded":                                   inConfigMap("local f(n) = 1 + f(n); f(0)"),
		"project, file d/m.jsonnet: line 1":                           project("d/m.jsonnet", nil, "d/m.jsonnet", "{"),
		"project: it has no file a.jsonnet; its programs are b.jsonn": project("a.jsonnet", nil, "b.jsonnet", "{}"),
		"ConfigMap shop: key v.tgz: it is not a tar.gz archive":       inConfigMap("{}", "v.tgz", "text"),
		"ConfigMap lib: key v.tgz: it is not a tar.gz archive":        inConfigMap("{}").with(keys("ConfigMap lib", "v.tgz", archive("a", "b")[:30])),
	} {
		_, err := Evaluate(t.Context(), p)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
		g.Expect(fault.Reason(err)).To(Equal(api.ReasonInvalidContent))
		g.Expect(errors.As(err, new(*render.SyntaxError))).To(Equal(strings.Contains(err.Error(), ": line ")))
	}
}

func TestErrorsQuoteNoSecret(t *testing.T) {
	g := NewWithT(t)
	withSecret := func(p Program) Program {
		p.Variables, p.SecretVariables = map[string]string{"s": "hunter2"}, true
		return p
	}
	for _, text := range []string{"error S", "error std.base64(S)", "{}[S]", "std.parseInt(S)", "std.extVar(S)", "std.parseJson(S)", "std.assertEqual(S, 1)"} {
		r := evaluate(withSecret(inConfigMap("local S = std.extVar('s');\n" + text)))
		g.Expect([]any{r.Line, r.Problem}).To(Equal([]any{2, withheld}), text)
	}
	g.Expect(evaluate(withSecret(inConfigMap("import 'x'"))).Problem).To(HavePrefix("there is no"))
	g.Expect(evaluate(withSecret(inConfigMap("import 'x'", "x", "y"))).Problem).To(HavePrefix("Unknown variable: y"))

	inSecret := inConfigMap("hunter2")
	inSecret.SecretText = true
	g.Expect(evaluate(inSecret).Problem).To(Equal(withheld))
	g.Expect(Evaluate(t.Context(), withSecret(inConfigMap("{}")))).To(HaveField("Secret", true))
}

func TestArchivesAreLimitedTogether(t *testing.T) {
	g := NewWithT(t)
	var header bytes.Buffer
	g.Expect(tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "huge", Size: maxUnpackedBytes + 1})).To(Succeed())
	g.Expect(evaluate(inConfigMap("{}", "a.tgz", string(render.Gzip(header.Bytes())))).Problem).To(HaveSuffix(errTooLarge.Error()))

	twoFiles := Files{Archive: []byte(archive("a", "12", "b", "34"))}
	for _, b := range []*budget{{bytes: 7, entries: 100}, {bytes: 100, entries: 3}} {
		g.Expect(newTree("", twoFiles, b)).NotTo(BeNil())
		g.Expect(newTree("", twoFiles, b)).Error().To(MatchError(errTooLarge))
	}
}

func TestAProgramThatPassesALimitIsInvalid(t *testing.T) {
	t.Cleanup(func() { sandbox.SetLimits(sandbox.DefaultLimits()) })
	for text, want := range map[string]struct {
		time time.Duration
		err  error
	}{
		"local r = std.range(1, 2000), sum(f) = std.foldl(function(a, b) a + f(), r, 0); sum(function() sum(function() sum(function() 1)))": {300 * time.Millisecond, sandbox.ErrTime},
		"local f(s) = if std.md5(s) != '' then f(s + s) else 0; f('ab')":                                                                    {time.Minute, sandbox.ErrMemory},
	} {
		sandbox.SetLimits(sandbox.Limits{Time: want.time, Memory: 48 << 20, Output: 1 << 20})
		_, err := Evaluate(t.Context(), inConfigMap(text))
		NewWithT(t).Expect(err).To(And(MatchError(want.err), MatchError(HavePrefix("ConfigMap shop, key shop.jsonnet: "))))
		NewWithT(t).Expect(fault.Reason(err)).To(Equal(api.ReasonInvalidContent))
	}
}
