package review

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// browser drives one tab of Chromium or Chrome through the DevTools protocol, whose messages are JSON on two pipes.
type browser struct {
	*WithT
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	sent    int
	// events has the method of each event so far.
	events []string
}

func startBrowser(t *testing.T) *browser {
	if testing.Short() {
		t.Skip("it starts a browser, which only make test-all does")
	}
	program := ""
	for _, name := range []string{"chromium-browser", "chromium", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			program = path
		}
	}
	if program == "" {
		t.Skip("there is no google-chrome, chromium or chromium-browser on the PATH")
	}
	b := &browser{WithT: NewWithT(t), t: t}
	// Not t.TempDir, which fails the test if a child of the browser is still writing there.
	profile, err := os.MkdirTemp("", "browser")
	b.Expect(err).NotTo(HaveOccurred())
	command := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile, "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars")
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox") // it doesn't start as root otherwise
	}
	commands, to, err := os.Pipe()
	b.Expect(err).NotTo(HaveOccurred())
	from, replies, err := os.Pipe()
	b.Expect(err).NotTo(HaveOccurred())
	command.ExtraFiles, b.to, b.from = []*os.File{commands, replies}, to, bufio.NewReader(from)
	b.Expect(command.Start()).To(Succeed())
	commands.Close()
	replies.Close()
	b.Expect(from.SetReadDeadline(time.Now().Add(3 * time.Minute))).To(Succeed())
	t.Cleanup(func() {
		to.Close() // the browser then exits
		defer time.AfterFunc(10*time.Second, func() { _ = command.Process.Kill() }).Stop()
		_ = command.Wait()
		from.Close()
		os.RemoveAll(profile)
	})

	tab := b.call("Target.createTarget", map[string]any{"url": "about:blank"})
	b.session = fmt.Sprint(b.call("Target.attachToTarget", map[string]any{"targetId": tab["targetId"], "flatten": true})["sessionId"])
	for _, domain := range []string{"Page", "Network", "Log"} {
		b.call(domain+".enable", nil)
	}
	return b
}

func (b *browser) call(method string, params map[string]any) map[string]any {
	b.t.Helper()
	b.sent++
	message, err := json.Marshal(struct {
		ID      int            `json:"id"`
		Method  string         `json:"method"`
		Params  map[string]any `json:"params,omitempty"`
		Session string         `json:"sessionId,omitempty"`
	}{b.sent, method, params, b.session})
	b.Expect(err).NotTo(HaveOccurred())
	b.Expect(b.to.Write(append(message, 0))).Error().NotTo(HaveOccurred())
	for {
		text, err := b.from.ReadBytes(0)
		b.Expect(err).NotTo(HaveOccurred(), "waiting for the reply to %s", method)
		var reply struct {
			ID            int
			Method        string
			Result, Error map[string]any
		}
		b.Expect(json.Unmarshal(text[:len(text)-1], &reply)).To(Succeed())
		if reply.ID == b.sent {
			b.Expect(reply.Error).To(BeNil(), method)
			return reply.Result
		}
		b.events = append(b.events, reply.Method)
	}
}

// eval returns the value of a JavaScript expression. The page's policy doesn't apply to it.
func (b *browser) eval(expression string) any {
	b.t.Helper()
	reply := b.call("Runtime.evaluate", map[string]any{"expression": expression, "returnByValue": true})
	b.Expect(reply).NotTo(HaveKey("exceptionDetails"), expression)
	return reply["result"].(map[string]any)["value"]
}

func (b *browser) open(page string, width, height int) {
	file := filepath.Join(b.t.TempDir(), "diff.html")
	b.Expect(os.WriteFile(file, []byte(page), 0o600)).To(Succeed())
	b.call("Emulation.setDeviceMetricsOverride", map[string]any{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
	b.events = nil
	b.call("Page.navigate", map[string]any{"url": "file://" + file})
	b.Eventually(func() any { return b.eval(`location.pathname + " " + document.readyState`) }, time.Minute).Should(Equal(file + " complete"))
}

func (b *browser) prefer(scheme string) {
	b.call("Emulation.setEmulatedMedia", map[string]any{"features": []any{map[string]any{"name": "prefers-color-scheme", "value": scheme}}})
}

// click presses the mouse in the middle of the element that a selector finds.
func (b *browser) click(selector string) {
	b.t.Helper()
	at := b.eval(fmt.Sprintf(`(e => { e.scrollIntoView({block: "nearest"}); const r = e.getBoundingClientRect(); return [r.x + r.width/2, r.y + r.height/2] })(document.querySelector(%q))`, selector)).([]any)
	for _, step := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", map[string]any{"type": step, "x": at[0], "y": at[1], "button": "left", "clickCount": 1})
	}
}

func (b *browser) screenshot(file string) {
	image, err := base64.StdEncoding.DecodeString(fmt.Sprint(b.call("Page.captureScreenshot", nil)["data"]))
	b.Expect(err).NotTo(HaveOccurred())
	b.Expect(os.WriteFile(file, image, 0o600)).To(Succeed())
}
