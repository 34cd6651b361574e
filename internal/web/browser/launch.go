package browser

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rote/rote/internal/fault"
)

// A build is a way to start Chromium. Each has a process of its own.
type build int

const (
	// lean loads no images or fonts. It reads pages.
	lean build = iota
	// full loads everything, for pages that are scrolled, acted on or photographed.
	full
	// visible has windows that a person can use.
	visible
)

// Debian's wrapper scripts are passed over for the programs that they start.
var (
	headlessShells  = []string{"/usr/lib/chromium/chromium-headless-shell", "chromium-headless-shell", "chrome-headless-shell"}
	desktopBrowsers = []string{
		"/usr/lib/chromium/chromium", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
		"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	}
)

// hasScreen reports whether a window could be shown. A Mac always has a screen.
func hasScreen() bool {
	return runtime.GOOS == "darwin" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""
}

// CanShow returns why no window can be shown here: there is no screen, or only a headless shell.
func (c Config) CanShow() error {
	_, err := visible.binary(c.Binary)
	return err
}

func (b build) binary(configured string) (string, error) {
	if b == visible && !hasScreen() {
		return "", fault.New(fault.NoBrowser, "there is no screen to show a browser on: DISPLAY is not set")
	}
	if configured != "" {
		path, err := exec.LookPath(configured)
		if err != nil {
			return "", fault.New(fault.NoBrowser, "ROTE_BROWSER: %w", err)
		}
		if b == visible && strings.Contains(strings.ReplaceAll(filepath.Base(path), "_", "-"), "headless-shell") {
			return "", fault.New(fault.NoBrowser, "ROTE_BROWSER is a headless shell, which cannot show a window: "+
				"set it to a full Chromium or Chrome")
		}
		return path, nil
	}
	names, debian, what := slices.Concat(headlessShells, desktopBrowsers), "chromium-headless-shell", "browser"
	if b == visible {
		names, debian, what = desktopBrowsers, "chromium", "browser that can show a window"
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fault.New(fault.NoBrowser, "no %s found: install Chromium (on Debian, `apt install %s`) or "+
		"set ROTE_BROWSER to its path", what, debian)
}

func (b build) flags(profile string) []string {
	flags := []string{
		"--remote-debugging-pipe", "--user-data-dir=" + profile, "--no-startup-window",
		"--disable-gpu", "--disable-quic", "--no-first-run", "--no-default-browser-check", "--mute-audio",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions",
		"--disable-breakpad", "--disable-crash-reporter", "--password-store=basic", "--use-mock-keychain",
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		"--disable-smooth-scrolling", "--disable-popup-blocking", "--disable-ipc-flooding-protection",
		// Each window has a proxy that guards its requests. Whatever has none
		// finds no way out: not by this proxy, by DNS or by WebRTC.
		"--proxy-server=http://nowhere.invalid", "--proxy-bypass-list=<-loopback>",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp", "--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--ignore-certificate-errors-spki-list=" + proxyIdentity().fingerprint,
		// A page and its frames share a process, so one snapshot holds them all. Windows still have processes apart.
		"--disable-site-isolation-trials",
		"--disable-features=" + strings.Join([]string{
			"IsolateOrigins", "IsolateSandboxedIframes", "OriginKeyedProcessesByDefault",
			"BackForwardCache", "RenderDocument", "ProactivelySwapBrowsingInstance", "SpareRendererForSitePerProcess",
			"PaintHolding", "Prerender2", "HttpsUpgrades", "Translate", "MediaRouter", "OptimizationHints",
		}, ","),
	}
	switch b {
	case lean:
		flags = append(flags, "--headless", "--hide-scrollbars", "--disable-remote-fonts",
			"--blink-settings=imagesEnabled=false,lazyLoadEnabled=false")
	case full:
		// Pages are told that there is a mouse, or they would show their touch controls.
		flags = append(flags, "--headless", "--hide-scrollbars", "--blink-settings=lazyLoadEnabled=false,"+
			"primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4")
	case visible:
	}
	if runtime.GOOS == "linux" {
		// Each process that a request passes through costs time, and here the network's has no sandbox to lose.
		flags = append(flags, "--enable-features=NetworkServiceInProcess2")
	}
	if smallSharedMemory() {
		flags = append(flags, "--disable-dev-shm-usage")
	}
	return flags
}

// smallSharedMemory reports a /dev/shm such as a container's 64 MB, in which tabs crash.
func smallSharedMemory() bool {
	var fs syscall.Statfs_t
	return syscall.Statfs("/dev/shm", &fs) == nil && fs.Blocks*uint64(fs.Bsize) < 1<<30
}

const profilePattern = "rote-browser-*"

// janitorScript reads the browser's process group, and waits for its input to
// close, which it does however the worker ends.
const janitorScript = `read group; read _; [ -z "$group" ] || kill -9 "-$group"; rm -rf "$1" || { sleep 1; rm -rf "$1"; }`

// A profile is a browser's temporary folder. It outlives the worker by no more than a moment, even after kill -9: a
// shell waits to remove it. If that is killed too, the next browser to start on this machine removes it.
type profile struct {
	dir     string
	lock    *os.File
	janitor *exec.Cmd
	stdin   io.WriteCloser
}

func newProfile() (*profile, error) {
	sweepProfiles()
	dir, err := os.MkdirTemp("", profilePattern)
	if err != nil {
		return nil, err
	}
	//nolint:noctx // it must outlive everything
	p := &profile{dir: dir, janitor: exec.Command("/bin/sh", "-c", janitorScript, "rote-janitor", dir)}
	p.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if p.lock, err = lockDir(dir); err == nil {
		if p.stdin, err = p.janitor.StdinPipe(); err == nil {
			err = p.janitor.Start()
		}
	}
	if err != nil {
		return nil, errors.Join(err, p.lock.Close(), os.RemoveAll(dir))
	}
	return p, nil
}

// remove kills the process group that the janitor was given, and deletes the folder.
func (p *profile) remove() {
	_ = p.stdin.Close()
	if p.janitor.Wait() != nil {
		_ = os.RemoveAll(p.dir) // the next sweep tries again
	}
	_ = p.lock.Close()
}

func lockDir(dir string) (*os.File, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// sweepProfiles removes the profiles that no living worker has locked. A young
// one may be about to be locked, and is left.
func sweepProfiles() {
	dirs, _ := filepath.Glob(filepath.Join(os.TempDir(), profilePattern))
	for _, dir := range dirs {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if lock, err := lockDir(dir); err == nil {
			_ = os.RemoveAll(dir)
			_ = lock.Close()
		}
	}
}
