package image

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

// isolatedVariable is set in the copy of this program that runs the specs.
const isolatedVariable = "HASHBOARD_TEST_ISOLATED"

func TestMain(m *testing.M) {
	if os.Args[0] == initName {
		fmt.Fprintln(os.Stderr, initContainer(os.Args[1]))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// TestImage runs the specs in a network namespace that has only loopback, because the Deployment's
// arguments name fixed ports on all addresses.
func TestImage(t *testing.T) {
	if testing.Short() {
		t.Skip("building the image takes minutes")
	}
	if os.Getenv(isolatedVariable) == "" {
		runIsolated(t)
		return
	}
	if err := errors.Join(startLoopback(), tryContainer(t.TempDir())); err != nil {
		skip(t, err)
	}
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	RegisterFailHandler(Fail)
	RunSpecs(t, "Image")
}

func runIsolated(t *testing.T) {
	suite := exec.Command("/proc/self/exe", os.Args[1:]...)
	suite.Env, suite.Stdout, suite.Stderr = append(os.Environ(), isolatedVariable+"=1"), os.Stdout, os.Stderr
	suite.SysProcAttr = inUserNamespace(0, 0, syscall.CLONE_NEWNET)
	if err := suite.Start(); err != nil {
		skip(t, err)
	}
	if err := suite.Wait(); err != nil {
		t.Fatal(err)
	}
}

// skip prints the cause, because Ginkgo's runner doesn't show why a Go test skips.
func skip(t *testing.T, cause error) {
	fmt.Println("Skipping the specs of the image: this process may not create namespaces and change its root:", cause)
	t.SkipNow()
}

func startLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("starting loopback", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}
