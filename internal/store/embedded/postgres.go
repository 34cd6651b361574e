package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rote/rote/internal/store/daemon"
)

// Postgres is a server that trusts whoever can reach its socket.
type Postgres struct {
	Dir     string // holds the folder "data" and the log
	Sockets string // made if missing; its parent must be reachable by the server's user
	// Throwaway skips every flush to disk, so the data survives a crash of the server but not one of the machine.
	Throwaway bool
	// Port, if set, makes the server listen on loopback too, where any local user can reach it.
	Port string
}

// Start returns once the server takes queries. It makes the data folder on
// first use, and leaves a running server alone.
func (p *Postgres) Start(ctx context.Context) error {
	if listening(p.socket()) {
		// The server may be recovering from a crash, or on its way down.
		err := daemon.Poll(ctx, func() (bool, error) { return p.ready(ctx) || !listening(p.socket()), nil })
		if err != nil || listening(p.socket()) {
			return err
		}
	}
	version := p.version()
	bin, err := programs(version)
	if err != nil {
		return err
	}
	at, err := p.prepare()
	if err != nil {
		return fmt.Errorf("prepare the private Postgres: %w", err)
	}
	defer at.dir.Close()
	if version == "" {
		if err := p.initialize(bin, at); err != nil {
			return err
		}
	}
	var address string
	if p.Port != "" {
		address = "127.0.0.1"
	}
	cmd := at.command(filepath.Join(bin, "postgres"), "-D", at.path+"/data", "-h", address, "-p", p.port(),
		"-k", p.Sockets, "-c", "unix_socket_permissions=0700", "-c", "max_connections=300", "-c", "jit=off",
		"-c", "log_checkpoints=off", "-c", "log_min_error_statement=panic", "-c", "fsync="+strconv.FormatBool(!p.Throwaway))
	return launch(ctx, cmd, filepath.Join(filepath.Dir(p.Dir), "postgres.log"), p.ready)
}

// Stop ends open sessions, writes a checkpoint and waits for the server to end.
func (p *Postgres) Stop() error { return p.signal(syscall.SIGINT) }

// Crash ends the server with no checkpoint, so that its next start is a recovery.
func (p *Postgres) Crash() error { return p.signal(syscall.SIGQUIT) }

func (p *Postgres) signal(signal syscall.Signal) error {
	return stopServer(p.socket(), p.pidFile(), signal, func() bool { return !exists(p.pidFile()) })
}

// pidFile is where the running server's process id is, on the first line.
func (p *Postgres) pidFile() string { return filepath.Join(p.Dir, "data", "postmaster.pid") }

// version is the major version that made the data folder. It is empty before the first start.
func (p *Postgres) version() string {
	text, _ := os.ReadFile(filepath.Join(p.Dir, "data", "PG_VERSION"))
	return strings.TrimSpace(string(text))
}

func (p *Postgres) socket() string { return filepath.Join(p.Sockets, ".s.PGSQL."+p.port()) }

// port also names the socket. It is always spelled out, so that PGPORT changes nothing.
func (p *Postgres) port() string { return cmp.Or(p.Port, "5432") }

func (p *Postgres) ready(ctx context.Context) bool {
	conn, err := pgconn.Connect(ctx, p.URL("postgres"))
	if err != nil {
		// Any answer but "starting up" is for the caller's own connection to report.
		refusal, answered := errors.AsType[*pgconn.PgError](err)
		return answered && refusal.Code != "57P03"
	}
	_ = conn.Close(ctx)
	return true
}

// initialize builds the data folder under another name, so that an interrupted first start leaves none.
func (p *Postgres) initialize(bin string, at *launcher) error {
	draft := filepath.Join(p.Dir, "draft")
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	args := []string{"-D", at.path + "/draft", "-U", "rote", "-A", "trust", "-E", "UTF8", "--locale=C"}
	if p.Throwaway {
		args = append(args, "--no-sync")
	}
	if out, err := at.command(filepath.Join(bin, "initdb"), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("initdb in %s: %w: %s", p.Dir, err, out)
	}
	return os.Rename(draft, filepath.Join(p.Dir, "data"))
}

// A launcher says how Postgres's programs reach Dir, and as whom.
type launcher struct {
	dir   *os.File
	path  string
	owner *syscall.Credential // nil for this process's own user
}

// prepare makes the folders. Postgres refuses to run as root, and its user may not be able to pass through Dir's
// parents, /root for one. So under root it inherits the open folder and reaches it through /proc.
func (p *Postgres) prepare() (*launcher, error) {
	at := &launcher{path: p.Dir}
	err := errors.Join(os.MkdirAll(p.Dir, 0o700), os.MkdirAll(p.Sockets, 0o700))
	if err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 {
		if at.owner, err = unprivileged(); err != nil {
			return nil, err
		}
		uid, gid := int(at.owner.Uid), int(at.owner.Gid)
		if err := errors.Join(os.Chown(p.Dir, uid, gid), os.Chown(p.Sockets, uid, gid)); err != nil {
			return nil, err
		}
		if exists("/proc/self/fd") {
			at.path = "/proc/self/fd/3"
		}
	}
	at.dir, err = os.Open(p.Dir)
	return at, err
}

func (at *launcher) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	// The server gets none of this process's secrets, nor its PG variables.
	cmd.Dir, cmd.Env = "/", []string{"LC_ALL=C", "PATH=" + os.Getenv("PATH")}
	cmd.ExtraFiles = []*os.File{at.dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: at.owner}
	return cmd
}

func unprivileged() (*syscall.Credential, error) {
	account, err := user.Lookup("postgres")
	if err != nil {
		if account, err = user.Lookup("nobody"); err != nil {
			return nil, errors.New("it cannot run as root, and there is no user named postgres or nobody: " +
				"add one, or run rote as another user")
		}
	}
	uid, errUser := strconv.ParseUint(account.Uid, 10, 32)
	gid, errGroup := strconv.ParseUint(account.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(errUser, errGroup)
}
