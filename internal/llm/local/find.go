package local

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/rote/rote/internal/settings"
)

// A Place is where some program may serve models.
type Place struct {
	Program string
	// Address is a host and a port.
	Address string
}

// Places returns where the settings say to look. A program is known by its usual port.
func Places(s settings.Settings) (places []Place) {
	usual := map[string]string{"11434": "Ollama", "8080": "llama.cpp", "1234": "LM Studio"}
	for _, address := range settings.ModelPlaces.Get(s) {
		_, port, _ := net.SplitHostPort(address) // the setting has been checked
		places = append(places, Place{cmp.Or(usual[port], "a server"), address})
	}
	return places
}

// An Offer is a model that the user could choose.
type Offer struct{ Program, BaseURL, Model string }

// Settings returns the two assignments that choose the model, quoted for a shell.
func (o Offer) Settings() []string {
	quoted := func(s string) string {
		s, _ = syntax.Quote(s, syntax.LangPOSIX) // it fails only for characters that Find lets into no offer
		return s
	}
	return []string{settings.ModelURL.Name + "=" + quoted(o.BaseURL), settings.Model.Name + "=" + quoted(o.Model)}
}

const findPatience = 2 * time.Second

// Find lists the chat models that are served at the places, in their order. It only asks each for its list.
func Find(ctx context.Context, places []Place) []Offer {
	ctx, cancel := context.WithTimeout(ctx, findPatience)
	defer cancel()
	offers := make([][]Offer, len(places))
	var wg sync.WaitGroup
	for i, place := range places {
		wg.Go(func() { offers[i] = offersAt(ctx, place) })
	}
	wg.Wait()
	return slices.Concat(offers...)
}

var (
	printable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN\pP\pS ]{1,300}$`) })
	notChat   = regexp.MustCompile(`(?i)embed|rerank|minilm|\bbge-|whisper`)
)

func offersAt(ctx context.Context, place Place) (offers []Offer) {
	base := "http://" + place.Address + "/v1"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/models", http.NoBody)
	if err != nil {
		return nil
	}
	// Any program may have the port. A bare transport follows none of its redirects, and uses no proxy.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var list struct{ Data []struct{ ID string } }
	if response.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&list) != nil {
		return nil
	}
	for _, model := range list.Data {
		if printable().MatchString(model.ID) && !notChat.MatchString(model.ID) {
			offers = append(offers, Offer{place.Program, base, model.ID})
		}
	}
	return offers
}
