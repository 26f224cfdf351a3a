/** A column's figures and its chart, wherever they show. */
import type { Api } from "../../api/client";
import { counted, formatter, grouped, percent } from "../../ui/format";

type Profile = Api["ColumnProfile"];

const BADGES = {
  empty: "Empty",
  all_null: "All null",
  constant: "Constant",
  unique_key: "Unique key",
};

export const ProfileBadge = ({ profile }: { profile?: Profile }) =>
  profile?.badge && (
    <span className="badge" data-tone="info">
      {BADGES[profile.badge]}
    </span>
  );

export function Histogram({ bins }: { bins: Api["Bin"][] }) {
  const most = Math.max(1, ...bins.map(({ count }) => count));
  return (
    <div className="histogram" aria-hidden>
      {bins.map(({ label, count }, at) => (
        <div
          key={at}
          title={`${label}: ${counted(count, "row")}`}
          style={{ height: count ? `max(2px, ${(100 * count) / most}%)` : 0 }}
        />
      ))}
    </div>
  );
}

export function TopValues({ bins }: { bins: Api["Bin"][] }) {
  return (
    <ul className="top-values">
      {bins.slice(0, 4).map(({ label, count }) => (
        <li
          key={label}
          className="row"
          style={{ backgroundSize: `${(100 * count) / bins[0]!.count}% 100%` }}
        >
          <span className="grow clip">{label}</span>
          <span className="figure">{grouped(count)}</span>
        </li>
      ))}
    </ul>
  );
}

export function Figures({ profile }: { profile: Profile }) {
  const { filled, nulls, distinct, min, max, mean } = profile;
  const show = formatter(profile, [min, max]);
  const average =
    typeof mean === "number"
      ? Number(Math.abs(mean) >= 100 ? mean.toFixed(2) : mean.toPrecision(4))
      : mean;
  const figures = {
    Rows: grouped(filled + nulls),
    Filled: grouped(filled),
    Null: `${grouped(nulls)} (${percent(nulls, filled + nulls)})`,
    Distinct: distinct === null ? null : `${grouped(distinct)} (${percent(distinct, filled)})`,
    Min: min === null ? null : show(min),
    Max: max === null ? null : show(max),
    Average:
      average === null
        ? null
        : typeof average === "number"
          ? formatter({ ...profile, dtype: "float" }, [average])(average)
          : show(average),
  };
  return (
    <dl className="figures">
      {Object.entries(figures).map(
        ([name, text]) =>
          text !== null && (
            <div key={name} className="row">
              <dt className="muted">{name}</dt>
              <dd className="grow clip" title={text}>
                {text}
              </dd>
            </div>
          ),
      )}
    </dl>
  );
}
