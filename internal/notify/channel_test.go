package notify

import (
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// mailServer takes one mail, from someone who has signed in if it offers a way to. It gives what it was told.
func mailServer(t *testing.T, offers string) (host string, received <-chan string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	told := make(chan string, 1)
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		talk, who := textproto.NewConn(conn), ""
		ask := func(reply string) string {
			_ = talk.PrintfLine("%s", reply)
			line, _ := talk.ReadLine()
			return line
		}
		decode := func(text string) string {
			plain, _ := base64.StdEncoding.DecodeString(text)
			return strings.ReplaceAll(string(plain), "\x00", " ")
		}
		for line := ask("220 ready"); line != ""; {
			reply := "250 ok"
			switch words := strings.Fields(line); {
			case words[0] == "EHLO" && offers != "":
				reply = "250-hello\r\n250 AUTH " + offers
			case words[0] == "AUTH" && words[1] != offers:
				reply = "504 not offered"
			case line == "AUTH LOGIN":
				who, reply = " "+decode(ask("334 VXNlcm5hbWU6"))+" "+decode(ask("334 UGFzc3dvcmQ6")), "235 welcome"
			case words[0] == "AUTH":
				who, reply = decode(words[2]), "235 welcome"
			case line == "DATA":
				_ = talk.PrintfLine("354 go on")
				mail, _ := talk.ReadDotBytes()
				told <- "From" + who + "\n" + string(mail)
			case line == "QUIT":
				reply = "221 bye"
			}
			line = ask(reply)
		}
	}()
	return listener.Addr().String(), told
}

func TestMailSignsInAsTheServerOffers(t *testing.T) {
	for _, c := range []struct{ offers, user, query, want string }{
		{"", "", "&encryption=none&usestarttls=no", "From\n"},
		{"PLAIN", "ada:secret@", "", "From ada secret\n"},
		{"LOGIN", "ada:secret@", "", "From ada secret\n"},
		{"LOGIN", "ada:secret@", "&auth=Login", "From ada secret\n"},
	} {
		host, received := mailServer(t, c.offers)
		address := "smtp://" + c.user + host + "/?from=rote@a.example&to=me+ops@a.example" + c.query
		check(t, sendToChannel(t.Context(), address, "Prices\n<b> @everyone"))
		mail := <-received
		for _, want := range []string{c.want, "Subject: Prices\n", "text/plain", "me+ops@a.example", "<b> @everyone"} {
			if !strings.Contains(mail, want) {
				t.Errorf("%+v: no %q in:\n%s", c, want, mail)
			}
		}
	}
}

// chatServer keeps one field of each JSON request.
func chatServer(t *testing.T, field string) (*httptest.Server, chan string) {
	t.Helper()
	received := make(chan string, 20)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.FormValue("sig") == "wrong-signature" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		received <- gjson.GetBytes(body, field).Str
		_, _ = io.WriteString(w, `{"ok":true}`)
	}))
	t.Cleanup(server.Close)
	return server, received
}

func TestTeamsGetsAnAdaptiveCard(t *testing.T) {
	server, received := chatServer(t, `attachments.#(contentType=="application/vnd.microsoft.card.adaptive").content.body.0.text`)
	hook := server.URL + "/workflows/1/triggers/manual/paths/invoke?api-version=1&sig="
	for _, address := range []string{"teams+" + hook + "good", "teams://?host=" + url.QueryEscape(hook+"good")} {
		check(t, sendToChannel(t.Context(), address, "Prices\n[here](https://a.example)"))
		if got := <-received; got != "Prices\n\n[here] (https://a.example)" {
			t.Errorf("received %q", got)
		}
	}
	err := sendToChannel(t.Context(), "teams+"+hook+"wrong-signature", "Prices")
	if err == nil || !strings.Contains(err.Error(), "401") || strings.Contains(err.Error(), "wrong-signature") {
		t.Errorf("got %v", err)
	}
	if _, err := locate("teams://group@tenant/altId/groupOwner?host=a.example"); err == nil {
		t.Error("the address of a retired connector was taken")
	}
}

// toServer sends every request to one server, whatever host it names.
type toServer struct{ host string }

func (s toServer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = "http", s.host
	return http.DefaultTransport.RoundTrip(r)
}

func TestTelegramGetsALongTextInParts(t *testing.T) {
	server, received := chatServer(t, "text")
	http.DefaultClient.Transport = toServer{server.Listener.Addr().String()} // the library has no other way to name a server
	t.Cleanup(func() { http.DefaultClient.Transport = nil })
	text := strings.Repeat("Preis geändert\n", 400) + strings.Repeat("€", 3000)
	check(t, sendToChannel(t.Context(), "telegram://12345:mock-token@telegram?chats=1", text))
	close(received)
	var whole string
	for part := range received {
		if whole += part; len(part) > 4096 || !utf8.ValidString(part) {
			t.Errorf("a part of %d bytes: %.40q", len(part), part)
		}
	}
	if whole != text {
		t.Errorf("received %d bytes of %d", len(whole), len(text))
	}
}
