package image

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// initName is the name under which the test binary sets up a container, and then becomes its program.
const initName = "container-init"

// container is a program with a read-only root, process ids and a user of its own.
type container struct {
	Root      string
	UID, GID  int
	Args, Env []string
	// Mounts holds files and folders of this machine, by their paths in the container.
	Mounts map[string]string
}

// inUserNamespace makes the current user these ids in a new user namespace, which needs no privilege.
func inUserNamespace(uid, gid int, moreNamespaces uintptr) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | moreNamespaces,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
}

func (c container) command() *exec.Cmd {
	encoded, _ := json.Marshal(c) // strings and numbers always encode
	command := &exec.Cmd{Path: "/proc/self/exe", Args: []string{initName, string(encoded)}}
	command.SysProcAttr = inUserNamespace(c.UID, c.GID, syscall.CLONE_NEWNS|syscall.CLONE_NEWPID)
	command.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT}
	return command
}

// tryContainer sets up a container with no program, to learn whether this machine allows that.
func tryContainer(root string) error {
	if output, err := (container{Root: root, UID: 1, GID: 1}).command().CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// initContainer runs in the new namespaces, and returns only if it fails.
func initContainer(encoded string) error {
	var c container
	if err := json.Unmarshal([]byte(encoded), &c); err != nil {
		return err
	}
	if err := c.mount(); err != nil {
		return err
	}
	// Capabilities belong to a thread, so the one that drops them must be the one that starts the program.
	runtime.LockOSThread()
	if err := cmp.Or(
		os.NewSyscallError("chroot", unix.Chroot(c.Root)),
		os.Chdir("/"),
		os.NewSyscallError("prctl", unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)),
		os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)),
	); err != nil {
		return err
	}
	if len(c.Args) == 0 {
		os.Exit(0)
	}
	return os.NewSyscallError("exec "+c.Args[0], unix.Exec(c.Args[0], c.Args, c.Env))
}

func (c container) mount() error {
	proc := filepath.Join(c.Root, "proc")
	if err := cmp.Or(bind(c.Root, c.Root), os.MkdirAll(proc, 0o755)); err != nil {
		return err
	}
	for target, source := range c.Mounts {
		if err := bind(source, filepath.Join(c.Root, target)); err != nil {
			return err
		}
	}
	readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
	return cmp.Or(
		os.NewSyscallError("mount_setattr", unix.MountSetattr(unix.AT_FDCWD, c.Root, unix.AT_RECURSIVE, readOnly)),
		os.NewSyscallError("mount proc", unix.Mount("proc", proc, "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")),
	)
}

// bind mounts a file or folder, and first creates the target if it is missing.
func bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = os.MkdirAll(target, 0o755)
	} else if _, missing := os.Stat(target); missing != nil {
		err = cmp.Or(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o644))
	}
	if err != nil {
		return err
	}
	return os.NewSyscallError("mount "+source, unix.Mount(source, target, "", unix.MS_BIND, ""))
}
