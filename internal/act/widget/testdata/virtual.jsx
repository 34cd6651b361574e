import { Children } from "react";
import { List } from "react-window";

const Row = ({ index, style, rows }) => <div style={style}>{rows[index]}</div>;

// VirtualList draws only those of its children that are in view.
export function VirtualList({ children, ownerState, ref, ...props }) {
  const rows = Children.toArray(children);
  return (
    <div ref={ref} {...props}>
      <List role="presentation" rowComponent={Row} rowCount={rows.length} rowHeight={36} rowProps={{ rows }} style={{ maxHeight: 280 }} />
    </div>
  );
}
