package object

import "bytes"

// signatureHeader is where git keeps a commit's signature, with the space after it.
func (f Format) signatureHeader() string {
	if f == SHA256 {
		return "\ngpgsig-sha256 "
	}
	return "\ngpgsig "
}

// Signed returns the commit with an armoured signature of it as its last header.
func (f Format) Signed(commit Object, signature []byte) Object {
	end := bytes.Index(commit.Data, []byte("\n\n"))
	folded := bytes.ReplaceAll(bytes.TrimSuffix(signature, []byte("\n")), []byte("\n"), []byte("\n "))
	return f.New(KindCommit, bytes.Join([][]byte{commit.Data[:end], []byte(f.signatureHeader()), folded, commit.Data[end:]}, nil))
}

// SplitSignature undoes Signed. The signature is nil if the commit has none.
func (f Format) SplitSignature(commit []byte) (payload, signature []byte) {
	headers, _, _ := bytes.Cut(commit, []byte("\n\n"))
	start := bytes.Index(headers, []byte(f.signatureHeader()))
	if start < 0 {
		return commit, nil
	}
	end := start + len(f.signatureHeader())
	for {
		line, rest, _ := bytes.Cut(headers[end:], []byte("\n"))
		signature, end = append(append(signature, line...), '\n'), end+len(line)
		if !bytes.HasPrefix(rest, []byte(" ")) {
			return append(commit[:start:start], commit[end:]...), signature
		}
		end += len("\n ")
	}
}
