package browser

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"errors"
	"sync"
	"time"
)

// An identity is the certificate that the proxies show to the browser. Its key
// never leaves the worker's memory, and only the worker's own browsers accept it.
type identity struct {
	config      *tls.Config
	fingerprint string
}

var proxyIdentity = sync.OnceValue(func() identity {
	key, err1 := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "rote"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(10, 0, 0),
	}
	certificate, err2 := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	public, err3 := x509.MarshalPKIXPublicKey(key.Public())
	if err := errors.Join(err1, err2, err3); err != nil {
		panic(err) // nothing above depends on input
	}
	sum := sha256.Sum256(public)
	return identity{
		config:      &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}, MinVersion: tls.VersionTLS13},
		fingerprint: base64.StdEncoding.EncodeToString(sum[:]),
	}
})
