<p:txStyles>
  <p:titleStyle>
    <a:lvl1pPr algn="l">
      <a:buNone/>
      <a:defRPr sz="3000" b="1"><a:solidFill><a:schemeClr val="tx2"/></a:solidFill><a:latin typeface="+mj-lt"/></a:defRPr>
    </a:lvl1pPr>
  </p:titleStyle>
  <p:bodyStyle>
    <a:lvl1pPr marL="335280" indent="-335280">
      <a:spcAft><a:spcPts val="1320"/></a:spcAft>
      <a:buClr><a:schemeClr val="accent2"/></a:buClr><a:buFont typeface="Arial"/><a:buChar char="•"/>
      <a:defRPr sz="2200"><a:solidFill><a:schemeClr val="tx1"/></a:solidFill><a:latin typeface="+mn-lt"/></a:defRPr>
    </a:lvl1pPr>
    <a:lvl2pPr marL="670560" indent="-335280">
      <a:spcAft><a:spcPts val="600"/></a:spcAft>
      <a:buClr><a:schemeClr val="accent2"/></a:buClr><a:buFont typeface="Arial"/><a:buChar char="–"/>
      <a:defRPr sz="1800"><a:solidFill><a:schemeClr val="tx1"/></a:solidFill><a:latin typeface="+mn-lt"/></a:defRPr>
    </a:lvl2pPr>
    <a:lvl3pPr marL="1005840" indent="-335280">
      <a:spcAft><a:spcPts val="400"/></a:spcAft>
      <a:buClr><a:schemeClr val="accent2"/></a:buClr><a:buFont typeface="Arial"/><a:buChar char="•"/>
      <a:defRPr sz="1600"><a:solidFill><a:schemeClr val="tx1"/></a:solidFill><a:latin typeface="+mn-lt"/></a:defRPr>
    </a:lvl3pPr>
  </p:bodyStyle>
  <p:otherStyle/>
</p:txStyles>
