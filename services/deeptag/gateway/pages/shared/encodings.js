import { field, select } from "./controls.js";

const ENCODINGS = {
  "": "Unicode",
  "windows-1252": "Western European",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  cp874: "Thai",
  cp932: "Japanese",
  gb18030: "Chinese, simplified",
  big5: "Chinese, traditional",
  cp949: "Korean",
  macroman: "Western, from a Mac",
};

export const encodingField = () => field("Encoding of a CSV file", select(Object.entries(ENCODINGS), { name: "encoding" }));
