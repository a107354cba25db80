package specs

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// migrationEnv is an environment in which every Service leads to the stand-in, and no name is ever resolved.
type migrationEnv struct {
	*Env
	// dir is the user's working directory, and comes first on their PATH.
	dir string
}

func (s *migrationEnv) DialContext(ctx context.Context, network, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(s.Grafana.URL(), "http://"))
}

func prepareMigration(profile standin.Profile) *migrationEnv {
	s := &migrationEnv{Env: Prepare(standin.Options{Profile: profile}), dir: GinkgoT().TempDir()}
	s.Delete(Grafana("main"))
	s.Options.ServiceDialer = s
	return s
}

// purge deletes all resources of these kinds in the cluster, without their finalizers running.
func purge(apiVersion string, kinds ...string) {
	ctx := context.Background()
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
		Expect(Kube.List(ctx, list)).To(Succeed())
		for _, object := range list.Items {
			Expect(client.IgnoreNotFound(Kube.Patch(ctx, &object, mergePatch("metadata: {finalizers: null}")))).To(Succeed())
			Expect(client.IgnoreNotFound(Kube.Delete(ctx, &object))).To(Succeed())
		}
	}
}

func (s *migrationEnv) write(name, content string) {
	Expect(os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o700)).To(Succeed())
}

func (s *migrationEnv) read(path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

// commands returns a guide's shell blocks.
func (s *migrationEnv) commands(guide string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(s.read(cluster.Root(), "docs", guide), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// shell runs blocks in one shell, stops at the first failure, and returns what they print.
func (s *migrationEnv) shell(blocks ...string) string {
	GinkgoHelper()
	ctx, cancel := context.WithTimeout(s.Ctx, 3*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", strings.Join(blocks, ""))
	command.Dir, command.WaitDelay = s.dir, time.Second
	command.Env = append(os.Environ(), "KUBECONFIG="+Cluster.AdminKubeconfig, "KUBECACHEDIR="+GinkgoT().TempDir(), "KUBERC=off",
		"PATH="+s.dir+":"+filepath.Dir(cluster.Tool("kubectl"))+":"+os.Getenv("PATH"))
	output, err := command.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return string(output)
}

// simulate repeats one step of an imitated program until the spec ends. A step that fails is simply tried again.
func (s *migrationEnv) simulate(step func()) {
	ctx, stop := context.WithCancel(s.Ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for tick := time.Tick(200 * time.Millisecond); ctx.Err() == nil; <-tick {
			step()
		}
	})
	DeferCleanup(func() {
		stop()
		running.Wait()
	})
}

// seed leaves a dashboard with two versions in Grafana.
func (s *migrationEnv) seed(uid, title, folderUID string) standin.Dashboard {
	for _, title := range []string{"Draft of " + title, title} {
		Expect(s.Org.SaveDashboard(map[string]any{"uid": uid, "title": title}, folderUID)).To(Succeed())
	}
	return s.InGrafana(uid)
}

// expectKept requires that these dashboards, and no others, are in Grafana, and are now ours.
func (s *migrationEnv) expectKept(before []standin.Dashboard) {
	GinkgoHelper()
	Expect(s.Org.Dashboards()).To(HaveLen(len(before)))
	for _, old := range before {
		now := s.InGrafana(old.UID)
		Expect([]any{now.ID, now.Title, now.FolderUID}).To(Equal([]any{old.ID, old.Title, old.FolderUID}))
		Expect(now.History).To(HaveLen(len(old.History) + 1))
		Expect(now.History[:len(old.History)]).To(Equal(old.History))
		Expect(now.JSON).To(HaveKey("__hashboard"))
	}
}
