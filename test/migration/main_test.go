// Package migration follows the two guides, by running their own commands. The API server and its
// garbage collector are real. What is moved away from is played by the tests, and no pod runs.
package migration

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// The guides act on the whole cluster, so no test here is parallel.
func TestMain(m *testing.M) { Main(m, cluster.Options{ControllerManager: true}) }

// site is a world in which every Service leads to the stand-in, and no name is ever resolved.
type site struct {
	*World
	// dir is the user's working directory, and comes first on their PATH.
	dir string
}

func (s *site) DialContext(ctx context.Context, network, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(s.Grafana.URL(), "http://"))
}

func prepare(t *testing.T, profile standin.Profile) *site {
	s := &site{World: Prepare(t, standin.Options{Profile: profile}), dir: t.TempDir()}
	s.Expect(installOldKinds()).To(Succeed())
	s.Delete(Grafana("main"))
	s.Options.ServiceDialer = s
	t.Cleanup(func() {
		s.StopOperator()
		if t.Failed() {
			t.Log(Cluster.Kubectl("", "get", "hashboard", "-A"))
		}
		s.purge("hashboard")
	})
	return s
}

func (s *site) purge(kinds string) {
	if all := s.Kubectl("", "get", kinds, "-A", "-o", "json"); strings.Contains(all, `"uid"`) {
		_, err := Cluster.Kubectl(all, "patch", "-f", "-", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
		s.Expect(err).NotTo(HaveOccurred())
		_, err = Cluster.Kubectl("", "delete", kinds, "-A", "--all", "--wait=false")
		s.Expect(err).NotTo(HaveOccurred())
	}
}

func (s *site) write(name, content string) {
	s.Expect(os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o700)).To(Succeed())
}

func (s *site) read(path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	s.Expect(err).NotTo(HaveOccurred())
	return string(content)
}

// commands returns a guide's shell blocks.
func (s *site) commands(guide string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(s.read(cluster.Root(), "docs", guide), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// shell runs blocks in one shell, stops at the first failure, and returns what they print.
func (s *site) shell(blocks ...string) string {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(s.Ctx, 3*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", strings.Join(blocks, ""))
	command.Dir, command.WaitDelay = s.dir, time.Second
	command.Env = append(os.Environ(), "KUBECONFIG="+Cluster.AdminKubeconfig, "KUBECACHEDIR="+s.T.TempDir(), "KUBERC=off",
		"PATH="+s.dir+":"+filepath.Dir(cluster.Tool("kubectl"))+":"+os.Getenv("PATH"))
	output, err := command.CombinedOutput()
	s.Expect(err).NotTo(HaveOccurred(), "%s", output)
	return string(output)
}

// play runs one part of the surroundings until the test ends. A step that fails is simply tried again.
func (s *site) play(step func()) {
	ctx, stop := context.WithCancel(s.Ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for tick := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-tick {
			step()
		}
	})
	s.T.Cleanup(func() {
		stop()
		running.Wait()
	})
}

// seed leaves a dashboard with two versions in Grafana.
func (s *site) seed(uid, title, folderUID string) standin.Dashboard {
	for _, title := range []string{"Draft of " + title, title} {
		s.Expect(s.Org.SaveDashboard(map[string]any{"uid": uid, "title": title}, folderUID)).To(Succeed())
	}
	return s.Held(uid)
}

// expectKept requires that these dashboards, and no others, are in Grafana, and are now ours.
func (s *site) expectKept(before []standin.Dashboard) {
	s.T.Helper()
	s.Expect(s.Org.Dashboards()).To(HaveLen(len(before)))
	for _, old := range before {
		now := s.Held(old.UID)
		s.Expect([]any{now.ID, now.Title, now.FolderUID}).To(Equal([]any{old.ID, old.Title, old.FolderUID}))
		s.Expect(now.History).To(HaveLen(len(old.History) + 1))
		s.Expect(now.History[:len(old.History)]).To(Equal(old.History))
		s.Expect(now.JSON).To(HaveKey("__hashboard"))
	}
}
