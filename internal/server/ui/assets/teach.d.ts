// What the scripts of teaching share. The first part is the API's.

interface Rectangle { x: number; y: number; width: number; height: number }
interface Spot { id: number; text: string; label?: string; kind: string; boxes?: Rectangle[] }
interface Capture { id: string; url: string; title: string; width: number; height: number; spots: Spot[]; left_out?: number }
interface ValueChoice { take: string; title: string; name: string; type: string; value: any; text: string; values?: any[] }
interface Alike { spot: number; list: string; items: number; boxes: Rectangle[]; labelled?: boolean }
interface Picked { choices: ValueChoice[]; list?: string; alike?: Alike; next?: string; is_next?: boolean }
interface FieldGuess { name: string; found: boolean; value: any; doubt?: string; boxes: Rectangle[] }
interface PageReading { url: string; status: string; why?: string; fields: FieldGuess[] }
interface PageSource { kind: string; url: string; title?: string; crawl: any; found: number; more: boolean; samples: string[] }

interface TaughtField { id: number; name: string; type: string; many: boolean; take?: string; choices?: any[] }

/** Where and how a value was taken, so that the same can be done in each item of a list. */
interface Taking { spot: number; take: string; type?: string; text?: string }

interface TaughtPage {
  url: string;
  /** The address as it was given, before rote spelled it out. */
  typed?: string;
  capture?: Capture;
  reading?: PageReading;
  /** The values that a person has given, by field. In a list, each is a column. */
  given: Record<number, any>;
  /** They hold for the capture only. */
  takings: Record<number, Taking>;
}

interface Lesson {
  fields: TaughtField[];
  /** Each page holds many records. */
  isList: boolean;
  /** What finds the items, once it is known. */
  list?: string;
  /** The fields are a task's, and cannot be changed. */
  fixed?: boolean;
}

interface BoxMark { boxes: Rectangle[]; name?: string; kind?: string }
