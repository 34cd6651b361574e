import { EditorContent, useEditor } from "@tiptap/react";
import StarterKit from "@tiptap/starter-kit";
import Quill from "quill";
import "quill/dist/quill.snow.css";
import { useEffect, useRef } from "react";
import { render, save, shown, useForm } from "./page.jsx";

const old = "<h2>Old</h2><ul><li>text</li></ul>";

function QuillEditor({ set }) {
  const box = useRef();
  useEffect(() => {
    const quill = new Quill(box.current, { theme: "snow" });
    quill.on("text-change", () => set(quill.getText()));
  }, []);
  return <div ref={box} dangerouslySetInnerHTML={useRef({ __html: old }).current} />;
}

function Tiptap({ set }) {
  const editor = useEditor({ extensions: [StarterKit], content: old, onUpdate: ({ editor }) => set(editor.getText({ blockSeparator: "\n" })) });
  return <EditorContent editor={editor} />;
}

const fields = { notes: ["Notes", QuillEditor], terms: ["Terms", Tiptap] };

function App() {
  const [values, set] = useForm({});
  return (
    <form onSubmit={(e) => { e.preventDefault(); save(values); }}>
      {shown.map((name) => {
        const [label, Field] = fields[name];
        return <div key={name}><label>{label}</label><Field set={(text) => set(name, text.trim())} /></div>;
      })}
      <button>Save</button>
    </form>
  );
}

render(<App />);
