package cli

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/test/cluster"
)

// TestAsHashboard makes the test binary the hashboard of a workflow's steps, which saves building one.
func TestAsHashboard(t *testing.T) {
	if os.Getenv("RUNNER_TEMP") == "" || flag.NArg() == 0 {
		t.Skip("only the tests of the example workflows run it")
	}
	command := New(os.DirFS(os.Getenv("CRDS")))
	command.SetArgs(flag.Args())
	switch err := command.Execute(); {
	case errors.Is(err, ErrFound):
		os.Exit(1)
	case err != nil:
		os.Exit(2)
	}
	os.Exit(0)
}

// runner runs the shell steps of the example workflows in a Git repository. Its gh and kubectl only print their arguments.
type runner struct {
	*WithT
	t             *testing.T
	checkout, bin string
	// temp is RUNNER_TEMP in the last job.
	temp   string
	sha256 string
}

func newRunner(t *testing.T) *runner {
	if testing.Short() {
		t.Skip("it starts many processes, which only make test-all does")
	}
	self, err := os.Executable()
	r := &runner{WithT: NewWithT(t), t: t, checkout: t.TempDir(), bin: t.TempDir()}
	r.Expect(err).NotTo(HaveOccurred())
	r.shell(fmt.Sprintf(`git init -q && git commit -qm empty --allow-empty && cd %q
		printf '#!/bin/sh\nexec "%s" -test.run=^TestAsHashboard$ -- "$@"\n' > hashboard
		printf '#!/bin/sh\necho "$(basename "$0") $*"\n' | tee gh > kubectl
		chmod +x * && tar -czf release.tar.gz hashboard && rm hashboard`, r.bin, self))
	archive, err := os.ReadFile(filepath.Join(r.bin, "release.tar.gz"))
	r.Expect(err).NotTo(HaveOccurred())
	r.sha256 = fmt.Sprintf("%x", sha256.Sum256(archive))
	return r
}

func (r *runner) run(script string, env ...string) (string, error) {
	command := exec.Command("bash", "-eo", "pipefail", "-c", script)
	command.Dir, command.Env = r.checkout, append([]string{
		"PATH=" + r.bin + ":" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GORACE=atexit_sleep_ms=0",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		"EXAMPLE=" + filepath.Join(cluster.Root(), "examples/pull-requests/grafana"), "CRDS=" + filepath.Join(cluster.Root(), "config/crd/bases"),
	}, env...)
	out, err := command.CombinedOutput()
	return string(out), err
}

func (r *runner) shell(script string) {
	r.t.Helper()
	out, err := r.run(script)
	r.Expect(err).NotTo(HaveOccurred(), out)
}

// job runs a workflow's shell steps until one fails. Of their conditions it follows only those on the event's action.
func (r *runner) job(file, action string) (log string, err error) {
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct {
			Steps []struct {
				If, Run string
				Env     map[string]string
			}
		}
	}
	content, err := os.ReadFile(filepath.Join(cluster.Root(), "examples/pull-requests", file+".yaml"))
	r.Expect(yaml.Unmarshal(content, &workflow), err).To(Succeed())
	r.temp = r.t.TempDir()
	workflow.Env["HASHBOARD_URL"], workflow.Env["HASHBOARD_SHA256"] = "file://"+r.bin+"/release.tar.gz", r.sha256
	for _, step := range workflow.Jobs[file].Steps {
		r.Expect(step.Run).NotTo(ContainSubstring("${{"), "an expression in a script would let a pull request's text run")
		if step.Run == "" || strings.Contains(step.If, "event.action") && strings.Contains(step.If, "==") != (action == "closed") {
			continue
		}
		env := []string{"RUNNER_TEMP=" + r.temp, "GITHUB_PATH=" + r.temp + "/path", "GITHUB_STEP_SUMMARY=" + r.temp + "/summary"}
		for _, variables := range []map[string]string{workflow.Env, step.Env} {
			for name, value := range variables {
				env = append(env, name+"="+strings.ReplaceAll(value, "${{ github.event.pull_request.number }}", "42"))
			}
		}
		out, err := r.run(`touch "$GITHUB_PATH"; PATH="$(cat "$GITHUB_PATH"):$PATH"`+"\n"+step.Run, env...)
		if log += out; err != nil {
			return log, err
		}
	}
	return log, nil
}

func (r *runner) written(name string) (string, error) {
	content, err := os.ReadFile(filepath.Join(r.temp, name))
	return string(content), err
}

func TestTheExampleCheck(t *testing.T) {
	r := newRunner(t)
	check := func(change string) (string, error) {
		r.shell(change + " && git add -A && git commit -qm change")
		return r.job("check", "opened")
	}
	log, err := check(`cp -R "$EXAMPLE" grafana`)
	r.Expect(err).NotTo(HaveOccurred(), log)
	r.Expect(r.written("summary")).To(HavePrefix("### Grafana: 3 to create"))

	log, err = check(`sed -i.old 's/\[overview.yaml, /[/; s/0.95/0.99/' grafana/*.yaml && rm grafana/*.old`)
	r.Expect(err).NotTo(HaveOccurred(), log)
	r.Expect(log).To(MatchRegexp(`::warning file=grafana/resources.yaml,line=1,title=delete GrafanaDashboard.*\n::notice file=grafana/checkout.yaml,title=update `))
	r.Expect(log).To(ContainSubstring("gh pr comment 42 "))
	r.Expect(r.written("comment.md")).To(And(HavePrefix("### Grafana: 1 to delete, 1 to update"), ContainSubstring("before and after")))
	r.Expect(r.written("diff.html")).To(ContainSubstring(`title="Latency, 95th percentile: changed"`))

	log, err = check(`echo 'title: [' > grafana/checkout.yaml`)
	r.Expect(err).To(HaveOccurred())
	r.Expect(log).To(MatchRegexp(`(?m)^::error .*file=grafana/checkout.yaml`))

	log, err = check(`rm -r grafana`)
	r.Expect(err).NotTo(HaveOccurred(), log)
	r.Expect(r.written("summary")).To(HavePrefix("### Grafana: 2 to delete"))

	r.sha256 = strings.Repeat("0", 64)
	log, err = r.job("check", "opened")
	r.Expect(err).To(HaveOccurred())
	r.Expect(log).To(ContainSubstring("hashboard.tar.gz: FAILED"))
}

func TestTheExamplePreview(t *testing.T) {
	r := newRunner(t)
	r.shell(`cp -R "$EXAMPLE" grafana`)
	log, err := r.job("preview", "opened")
	r.Expect(log, err).To(MatchRegexp(`kubectl .* --namespace monitoring apply .* --prune --selector hashboard.dev/preview=pr-42 `))
	r.Expect(r.written("preview.yaml")).To(And(ContainSubstring("hashboard.dev/preview: pr-42"), ContainSubstring("namespace: monitoring")))
	r.Expect(r.job("preview", "closed")).To(MatchRegexp(`^kubectl .* delete .* --selector hashboard.dev/preview=pr-42\n$`))
}
