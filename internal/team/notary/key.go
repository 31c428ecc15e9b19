package notary

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/team/state"
)

// Key is a clone's private key.
type Key struct{ signer ssh.Signer }

// LoadKey reads a key in OpenSSH's format, and makes one if there is none.
func LoadKey(file string) (Key, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeKey(file); err == nil {
			data, err = os.ReadFile(file)
		}
	}
	var signer ssh.Signer
	if err == nil {
		signer, err = ssh.ParsePrivateKey(data)
	}
	if err != nil {
		return Key{}, fail.BadKey.Errorf("this clone's key %s cannot be used: %v", file, err).
			Hintf(
				"restore it from a copy without a passphrase; or remove it, and `teamctl remote keys` makes another for the lead to admit")
	}
	return Key{signer}, nil
}

// makeKey links the file into place, so that processes which race end with one key.
func makeKey(file string) error {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	block, err := ssh.MarshalPrivateKey(private, "teamctl")
	if err = fail.First(err, os.MkdirAll(filepath.Dir(file), 0o777)); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(file), ".new-") // only its owner may read it
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := errors.Join(pem.Encode(temp, block), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := os.Link(temp.Name(), file); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Fingerprint names the key.
func (k Key) Fingerprint() state.Fingerprint { return fingerprint(k.signer.PublicKey()) }

func fingerprint(key ssh.PublicKey) state.Fingerprint {
	return state.Fingerprint(ssh.FingerprintSHA256(key))
}

// namespace is the one that git signs commits in.
const namespace = "git"

// Sign returns the armoured signature that git would give a commit.
func (k Key) Sign(payload []byte) ([]byte, error) {
	signature, err := sshsig.Sign(bytes.NewReader(payload), k.signer, sshsig.HashSHA512, namespace)
	if err != nil {
		return nil, fmt.Errorf("signing: %w", err)
	}
	return sshsig.Armor(signature), nil
}

// PublicKey is the key that a signature names.
type PublicKey struct {
	ssh.PublicKey
	signature *sshsig.Signature
}

// ClaimedKey returns the key that a commit says it is signed with, unchecked.
func ClaimedKey(c *gitbus.Change) (PublicKey, bool) {
	signature, err := sshsig.Unarmor(c.Signature)
	if err != nil {
		return PublicKey{}, false
	}
	return PublicKey{signature.PublicKey, signature}, true
}

// Fingerprint names the key.
func (p PublicKey) Fingerprint() state.Fingerprint { return fingerprint(p.PublicKey) }

// String is the key as a line of git's allowed signers has it.
func (p PublicKey) String() string {
	return string(bytes.TrimSpace(ssh.MarshalAuthorizedKey(p.PublicKey)))
}

func (p PublicKey) signed(payload []byte) bool {
	return sshsig.Verify(bytes.NewReader(payload), p.signature, p.PublicKey, p.signature.HashAlgorithm, namespace) == nil
}
