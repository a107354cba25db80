package packaging

import (
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
)

// test/image describes what these targets do with good settings.
var _ = DescribeTable("The image is not built with bad settings", Label("install"), func(target, setting, message string) {
	dist := filepath.Join(GinkgoT().TempDir(), "dist")
	command := exec.Command("make", "-C", cluster.Root(), target, "DIST="+dist, setting)
	command.Env = append(os.Environ(), "KUBECONFIG="+offline, "PATH="+filepath.Dir(cluster.Tool("kubectl"))+":"+os.Getenv("PATH"))
	out, err := command.CombinedOutput()
	Expect(err).To(HaveOccurred())
	Expect(string(out)).To(And(ContainSubstring(message), Not(ContainSubstring("Building"))))
	Expect(dist).NotTo(BeADirectory())
},
	EntryDescription("make %[1]s %[2]s"),
	Entry(nil, "image-archive", "VERSION=1.2", "VERSION must be dev or a tag"),
	Entry(nil, "image-archive", "IMG=", "IMG must be a lower-case repository and a tag"),
	Entry(nil, "image-archive", "IMG=https://registry.example.com/hashboard:dev", "IMG must be a lower-case repository and a tag"),
	Entry(nil, "image-archive", "IMG=team/hashboard:dev two", "IMG must be a lower-case repository and a tag"),
	Entry(nil, "image-archive", "IMAGE_PLATFORMS=darwin/arm64", "IMAGE_PLATFORMS: 'darwin/arm64' must start with linux/"),
	Entry(nil, "image-archive", "IMAGE_PLATFORMS=linux/x86_64", "IMAGE_PLATFORMS: 'linux/x86_64' is not in"),
	Entry(nil, "image-push", "IMG=127.0.0.1:5000/hashboard", "IMG must be a lower-case repository and a tag"),
	Entry(nil, "deploy", "VERSION=v1.2.3", "'hashboard:v1.2.3' names no registry"),
	Entry(nil, "deploy", "IMG=127.0.0.1:5000/hashboard:dev", "Choose a cluster with KUBECONFIG"),
)
